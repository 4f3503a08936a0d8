# The one way to run a service as an agent: in its account, with its secrets, inside its limits.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  jobs = import ./root-jobs.nix { inherit lib pkgs; };
  inherit (config.agentRoster) _homeServices _slices;

  runAs =
    account: agent:
    let
      slice = _slices.${account} or null;
      units = [
        "agent-roster-accounts.service"
        "agent-roster-secrets.service"
      ]
      ++ lib.optional (_homeServices ? ${account}) "${_homeServices.${account}}.service";
    in
    lib.nameValuePair agent.name {
      inherit account slice;
      exec = "${config.home-manager.users.${account}.agentRoster.exec}";
      service = jobs.following units // {
        # What a login has after the account's own packages.
        path = [
          "/run/wrappers"
          "/run/current-system/sw"
        ];
        serviceConfig = {
          User = account;
          WorkingDirectory = lib.mkDefault "~";
        }
        // lib.optionalAttrs (slice != null) { Slice = slice; };
      };
    };
in
{
  options.agentRoster.runAs = lib.mkOption {
    type = lib.types.lazyAttrsOf lib.types.raw;
    readOnly = true;
    default = lib.mapAttrs' runAs config.agentRoster._accounts;
    defaultText = lib.literalMD "an entry for each agent on this host";
    description = ''
      By agent name, what a service needs to run as that agent. `service` is to be merged into an entry of
      `systemd.services`, and `exec` goes before its command. `account` and `slice` (null without limits) are names.
    '';
  };
}
