# This repository commits no bundle: its modules build the one that `roster gen` gives to other projects.
{ lib, pkgs, ... }:
{
  agentRoster.package = lib.mkDefault (
    pkgs.callPackage ../modules/host/package.nix {
      bundle = "${pkgs.callPackage ./package.nix { }}/lib/node_modules/agent-roster/dist/host.mjs";
    }
  );
}
