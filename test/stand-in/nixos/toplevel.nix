# The system as a store path, which test/host/support/switch.sh applies. A false assertion stops its evaluation.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  inherit (lib) types;
  option = import ./option.nix lib;

  manifest = config.system.build.accounts // {
    etc = lib.mapAttrsToList (_: file: { inherit (file) target source mode; }) config.environment.etc;
  };

  programs = pkgs.buildEnv {
    name = "system-path";
    paths = config.environment.systemPackages;
  };
in
{
  options = {
    system.build = option (types.lazyAttrsOf types.raw) { };
    environment.systemPackages = option (types.listOf types.package) [ ];
  };

  config.system.build.toplevel = lib.asserts.checkAssertWarn config.assertions config.warnings (
    pkgs.runCommand "nixos-system-${config.networking.hostName}" { } ''
      mkdir $out
      ln -s ${pkgs.writeText "manifest.json" (builtins.toJSON manifest)} $out/manifest.json
      ln -s ${programs} $out/sw
      ln -s ${config.system.build.activate} $out/activate
      ln -s ${config.system.build.preSwitchChecks} $out/pre-switch-checks
    ''
  );
}
