# A user and a private group for each account.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  accounts = config.agentRoster._accounts;

  priority = import ./priority.nix;
  mkPreferred = lib.mkOverride priority.preferred;

  shells = {
    bash = pkgs.bashInteractive;
    inherit (pkgs) zsh fish;
  };

  user = account: agent: {
    # Weaker than any other definition, so that ./takeover.nix sees even a `mkDefault`.
    isNormalUser = lib.mkOverride priority.weakest true;
    description = mkPreferred "Coding agent ${agent.name}";
    uid = lib.mkIf (agent.account.uid != null) (mkPreferred agent.account.uid);
    group = mkPreferred account;
    homeMode = mkPreferred "700";
    shell = mkPreferred shells.${agent.shell};
    extraGroups = agent.groups;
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

  missingGroups =
    agent:
    map (
      group:
      "agent-roster [groups]: ${agent.name} is to join ${builtins.toJSON group}, but this host declares no such group."
    ) (lib.subtractLists (lib.catAttrs "name" (lib.attrValues config.users.groups)) agent.groups);

  trusted = lib.attrNames (lib.filterAttrs (_: agent: lib.defaultTo false agent.trustedByNix) accounts);
in
{
  users.users = lib.mapAttrs user accounts;
  users.groups = lib.mapAttrs (_: _: { }) accounts;
  assertions = lib.mapAttrsToList groupIsPrivate accounts;
  warnings = lib.concatMap missingGroups (lib.attrValues accounts);
  nix.settings.trusted-users = lib.mkIf (trusted != [ ]) trusted;
}
