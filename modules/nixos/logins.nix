# Who may log in to each account: the agent's own keys, and those of the humans in its `logins`.
{ config, lib, ... }:
let
  humans = (import ../lib/normalise.nix).humans config.agentRoster.humans;

  # The rules refuse any other without quoting it. NixOS's own type error would print a private key.
  isPublicKey = key: (import ../lib/rules/public-key.nix).publicKeyFault key == null;

  keysOf =
    agent:
    lib.unique (
      lib.filter isPublicKey (
        agent.sshKeys ++ lib.concatMap (human: humans.${human}.sshKeys or [ ]) agent.logins
      )
    );

  keys = lib.mapAttrs (_: keysOf) config.agentRoster._accounts;
  withKeys = lib.attrNames (lib.filterAttrs (_: list: list != [ ]) keys);
in
{
  # Not a file in the home: sshd refuses one that links into the store.
  users.users = lib.mapAttrs (_: list: { openssh.authorizedKeys.keys = list; }) keys;

  warnings = lib.optional (withKeys != [ ] && !config.services.openssh.enable) (
    "agent-roster [ssh-key]: there are SSH keys for ${lib.concatStringsSep ", " withKeys}, but sshd is off. "
    + "Set services.openssh.enable = true."
  );
}
