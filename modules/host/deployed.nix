# The host's project, a store folder that is made from the evaluated options, and the command that works on it.
{
  config,
  lib,
  pkgs,
}:
let
  cli = lib.getExe' config.agentRoster.package "roster";
  handlers = config._agentRosterHandlers;
  workflows = lib.mapAttrsToList (path: file: ''
    mkdir -p $out/${lib.escapeShellArg (dirOf path)}
    cp ${file} $out/${lib.escapeShellArg path}
  '') config._agentRosterWorkflows;
  served = config.agentRoster._served;
  manifest = pkgs.writeText "roster.config.json" (
    import ./manifest.nix lib {
      inherit (config) agents;
      agentRoster = config.agentRoster // served.settings or { };
    }
  );
  # A list, as toJSON would take an account named `outPath` for a path.
  sockets = pkgs.writeText "sockets.json" (
    builtins.toJSON (lib.mapAttrsToList (account: owner: owner // { inherit account; }) served.sockets)
  );

  # A launch registers the gate too, and that one finds its programs on PATH. NixOS has no jq there.
  gatePath = lib.makeBinPath [
    pkgs.bash
    pkgs.jq
  ];
in
rec {
  project = pkgs.runCommand "agent-roster-project" { } ''
    mkdir $out
    cp ${manifest} $out/roster.config.json
    ${lib.optionalString (handlers != null) "cp ${handlers} $out/handlers.mjs"}
    ${lib.concatStrings workflows}
    ${lib.optionalString (served != null) "cp ${sockets} $out/host-sockets.json"}
    HOME=$TMPDIR ${cli} --deployed $out check
    HOME=$TMPDIR ${cli} --deployed $out host hooks >$out/hooks.json
  '';

  roster = pkgs.writeShellScriptBin "roster" ''
    ${lib.optionalString (config.agentRoster.spawnGate != null) "export PATH=$PATH:${gatePath}"}
    exec ${cli} --deployed ${project} "$@"
  '';
}
