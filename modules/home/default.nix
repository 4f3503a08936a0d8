# One agent's home, the same on NixOS and under standalone home-manager. Each part reads `agentRoster._agent`.
{ lib, ... }:
{
  imports = [
    ./environment.nix
    ./git.nix
    ./harness.nix
    ./packages.nix
    ./prompt.nix
    ./shell.nix
    ./working-directory.nix
  ];

  options.agentRoster._agent = lib.mkOption {
    type = lib.types.raw;
    internal = true;
    description = "The agent that lives in this home, with its `name` added, or null for none.";
  };
}
