# A switch runs home-manager again only for a home whose configuration changed.
# This service runs at every switch, and does so for each agent whose PROMPT.md is not the deployed one.
{ config, lib, ... }:
let
  inherit (import ../home/paths.nix lib) prompt;
  homes = config.home-manager.users;

  services = config.agentRoster._homeServices;
  accounts = lib.filter (account: homes.${account}.home.file.${prompt}.enable) (lib.attrNames services);

  unit = account: "${services.${account}}.service";

  check =
    account:
    let
      inherit (homes.${account}) home home-files;
      inherit (home.file.${prompt}) target;
    in
    "restore ${
      lib.escapeShellArgs [
        "${home.homeDirectory}/${target}"
        "${home-files}/${target}"
        (unit account)
      ]
    }";
in
{
  systemd.services = lib.mkIf (accounts != [ ]) {
    agent-roster-prompts = {
      description = "Restore each agent's PROMPT.md";
      wantedBy = [ "multi-user.target" ];
      after = map unit accounts;
      # Without RemainAfterExit the service ends inactive, so the next switch starts it again.
      serviceConfig.Type = "oneshot";
      script = ''
        status=0
        # Root only compares inodes. The agent's own service does the writing.
        restore() {
          [[ $1 -ef $2 ]] || systemctl restart "$3" || status=1
        }
        ${lib.concatMapStringsSep "\n" check accounts}
        exit "$status"
      '';
    };
  };
}
