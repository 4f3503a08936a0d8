# Gives each agent an account on a NixOS host. Each part reads `agentRoster._accounts`.
{
  imports = [
    ./agents.nix
    ./nixos/accounts.nix
    ./nixos/users.nix
    ./nixos/shells.nix
    ./nixos/homes.nix
    ./nixos/working-directories.nix
    ./nixos/restore-prompts.nix
    ./nixos/harnesses.nix
  ];
}
