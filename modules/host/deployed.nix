# The host's project, a store folder that is made from the evaluated options, and the command that works on it.
{
  config,
  lib,
  pkgs,
}:
let
  cli = lib.getExe' config.agentRoster.package "roster";
  manifest = pkgs.writeText "roster.config.json" (import ./manifest.nix lib config);
in
rec {
  project = pkgs.runCommand "agent-roster-project" { } ''
    mkdir $out
    cp ${manifest} $out/roster.config.json
    HOME=$TMPDIR ${cli} --deployed $out check
  '';

  roster = pkgs.writeShellScriptBin "roster" ''exec ${cli} --deployed ${project} "$@"'';
}
