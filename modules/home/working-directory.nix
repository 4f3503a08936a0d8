# Makes the working directory as the agent, and starts interactive logins there.
{ config, lib, ... }:
let
  agent = config.agentRoster._agent;
  paths = import ./paths.nix lib;

  written = agent.context.workingDirectory;
  problem = paths.problem written;
  path = paths.resolve config.home.homeDirectory written;

  forPosix = lib.escapeShellArg path;
  forFish = import ./fish-word.nix lib path;

  # A login shell that was started somewhere on purpose, as by `tmux new-window -c`, stays there.
  posixLogin = ''
    case $- in *i*) if [ . -ef "$HOME" ]; then cd -- ${forPosix} || true; fi ;; esac
  '';
in
{
  config = lib.mkIf (agent != null) {
    assertions = [
      {
        assertion = problem == null;
        message = "agent-roster [working-directory]: context.workingDirectory of ${agent.name} ${toString problem}.";
      }
    ];

    # A failure is only a warning, as it must not keep the rest of the home from being deployed.
    home.activation.agentRosterWorkingDirectory = lib.hm.dag.entryAfter [ "linkGeneration" ] ''
      if ! run mkdir -p -- ${forPosix} || [[ ! -v DRY_RUN && ! -x ${forPosix} ]]; then
        warnEcho "This account cannot make or enter its working directory:" ${forPosix}
      fi
    '';

    programs = {
      bash.profileExtra = posixLogin;
      zsh.profileExtra = posixLogin;
      fish.loginShellInit = ''
        if status is-interactive; and test (pwd -P) = (builtin realpath -- $HOME)
          cd ${forFish}
        end
      '';
    };
  };
}
