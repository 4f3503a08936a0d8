# A user and a private group for each account.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  accounts = config.agentRoster._accounts;

  # Stronger than the mkDefault with which NixOS sets a normal user's group and shell, weaker than the host.
  mkPreferred = lib.mkOverride 900;

  shells = {
    bash = pkgs.bashInteractive;
    inherit (pkgs) zsh fish;
  };

  user = account: agent: {
    isNormalUser = mkPreferred true;
    description = mkPreferred "Coding agent ${agent.name}";
    uid = lib.mkIf (agent.account.uid != null) (mkPreferred agent.account.uid);
    group = mkPreferred account;
    homeMode = mkPreferred "700";
    shell = mkPreferred shells.${agent.shell};
    # Not a file in the home: sshd refuses one that links into the store.
    openssh.authorizedKeys.keys = agent.sshKeys;
  };

  # NixOS reserves the gids below 400 for its own groups, such as docker, input and video.
  groupIsPrivate =
    account: agent:
    let
      inherit (config.users.groups.${account}) gid;
    in
    {
      assertion = config.users.users.${account}.group != account || gid == null || gid >= 400;
      message = ''agent-roster [account]: ${agent.name} would join the system's group "${account}", which has its account's name. Set another account.name.'';
    };
in
{
  users.users = lib.mapAttrs user accounts;
  users.groups = lib.mapAttrs (_: _: { }) accounts;
  assertions = lib.mapAttrsToList groupIsPrivate accounts;
}
