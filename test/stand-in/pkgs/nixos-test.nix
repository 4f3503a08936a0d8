# `testers.runNixOSTest` as far as evaluation goes: the machines and the script. Booting needs the real nixpkgs.
{ lib, pkgs }:
module:
let
  test = module { inherit lib pkgs; };

  testMachine = {
    options.virtualisation.memorySize = lib.mkOption { type = lib.types.ints.positive; };
    options.virtualisation.writableStoreUseTmpfs = lib.mkOption { type = lib.types.bool; };
    config._module.args = { inherit pkgs; };
  };

  evaluate =
    node:
    (lib.evalModules {
      class = "nixos";
      modules = [
        ../nixos
        testMachine
        node
      ];
    }).config;

  nodes = lib.mapAttrs (_: evaluate) test.nodes;
in
pkgs.runCommand "vm-test-run-${test.name}"
  {
    machines = lib.mapAttrsToList (_: node: node.system.build.toplevel) nodes;
    passthru.config.testScriptString = test.testScript { inherit nodes; };
  }
  ''
    echo "A NixOS VM test needs the real nixpkgs." >&2
    exit 1
  ''
