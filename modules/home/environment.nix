# The agent's secrets and programs, for each shell that it starts and for each of its services.
# Only paths are written here. The account reads a value itself, with a builtin, so it is never in a command's arguments.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  agent = config.agentRoster._agent;
  inherit (import ./secrets.nix lib agent) files variables;
  inherit (config.agentRoster) _secretCopies;

  programs = "${config.home.profileDirectory}/bin";
  copies = name: lib.optional (_secretCopies != null) "${_secretCopies}/${name}";
  unreadable = name: file: "agent-roster: the secret ${name} is not set: this account cannot read ${file}";
  undefined = name: variable: "agent-roster: the secret ${name} is not set: there is no variable ${variable}";

  # The words that differ between shells.
  posix = rec {
    word = lib.escapeShellArg;
    choose =
      branches: otherwise:
      "if ${lib.concatMapStringsSep "; elif " (each: "${each.when}; then ${each.run}") branches}; else ${otherwise}; fi";
    isSet = variable: ''[ -n "''${${variable}+set}" ]'';
    fromFile = name: file: ''export ${name}="$(<${word file})"'';
    fromVariable = name: variable: ''export ${name}="''$${variable}"'';
    path = ''case ":$PATH:" in *:${word programs}:*) ;; *) export PATH=${word programs}:"$PATH" ;; esac'';
  };
  fish = rec {
    word = import ./fish-word.nix lib;
    choose =
      branches: otherwise:
      "if ${lib.concatMapStringsSep "; else if " (each: "${each.when}; ${each.run}") branches}; else; ${otherwise}; end";
    isSet = variable: "set -q ${variable}";
    fromFile = name: file: "set -gx ${name} (string collect --allow-empty <${word file})";
    fromVariable = name: variable: ''set -gx ${name} "''$${variable}"'';
    path = "contains -- ${word programs} $PATH; or set -gx PATH ${word programs} $PATH";
  };

  load =
    shell: onMissing:
    let
      complain = message: "printf '%s\\n' ${shell.word message} >&2; ${onMissing}";
      fromFile =
        name: file:
        shell.choose (map (path: {
          when = "test -f ${shell.word path} && test -r ${shell.word path}";
          run = shell.fromFile name path;
        }) ([ file ] ++ copies name)) (complain (unreadable name file));
      fromVariable =
        name: variable:
        shell.choose [
          {
            when = shell.isSet variable;
            run = shell.fromVariable name variable;
          }
        ] (complain (undefined name variable));
    in
    lib.concatLines (
      [ shell.path ] ++ lib.mapAttrsToList fromFile files ++ lib.mapAttrsToList fromVariable variables
    );

  # A login goes on without a secret, so that someone can look into it.
  forLogins = shell: load shell "true";
in
{
  options.agentRoster = {
    exec = lib.mkOption {
      type = lib.types.package;
      readOnly = true;
      description = ''
        A script that runs its arguments with the agent's secrets, packages and session variables.
        If a secret is missing, it says which and exits with 78.
      '';
    };

    _secretCopies = lib.mkOption {
      type = lib.types.nullOr lib.types.str;
      internal = true;
      default = null;
      description = "The folder in which the host leaves this account a copy of each secret that is root's.";
    };
  };

  config = lib.mkIf (agent != null) {
    agentRoster.exec = pkgs.writeShellScript "agent-roster-exec" ''
      . ${config.home.sessionVariablesPackage}/etc/profile.d/hm-session-vars.sh
      ${load posix "exit 78"}
      exec -- "$@"
    '';

    # The files that a shell also reads for `ssh agent command`.
    programs = {
      bash.bashrcExtra = forLogins posix;
      zsh.envExtra = forLogins posix;
      fish.shellInit = forLogins fish;
    };
  };
}
