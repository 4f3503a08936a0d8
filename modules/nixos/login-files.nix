# home-manager activates a home from a login shell, which reads the agent's own start-up files. An `exit` or an
# `exec zsh` there would keep the old prompt for good, so those that home-manager owns are cleared first.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  # It runs as the agent. Its argument is the generation that is about to be activated.
  script = pkgs.writeShellScript "agent-roster-login-files" ''
    export PATH=${
      lib.makeBinPath [
        pkgs.coreutils
        pkgs.diffutils
      ]
    }
    newGenPath=$1
    run() { "$@"; }
    warnEcho() { echo "$@"; }
    source ${../home/make-room.sh}
    for file in .bash_profile .bashrc .profile; do
      if [[ -e $newGenPath/home-files/$file ]]; then makeRoomFor "$file"; fi
    done
  '';
in
{
  systemd.services = lib.mapAttrs' (
    account: service:
    lib.nameValuePair service {
      serviceConfig.ExecStartPre = [ "-${script} ${config.home-manager.users.${account}.home.activationPackage}" ];
    }
  ) config.agentRoster._homeServices;
}
