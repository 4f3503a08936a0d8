# `lib.nixosSystem`, over the options that ./nixos declares.
nixpkgs:
{
  modules,
  system ? null,
  specialArgs ? { },
}:
let
  inherit (nixpkgs) lib;

  providePkgs =
    { config, ... }:
    let
      platform = if system != null then system else config.nixpkgs.hostPlatform;
    in
    {
      _module.args.pkgs = lib.mkDefault nixpkgs.legacyPackages.${platform.system or platform};
    };

  host = lib.evalModules {
    class = "nixos";
    inherit specialArgs;
    modules = [
      ./nixos
      providePkgs
    ]
    ++ modules;
  };
in
host // { inherit (host._module.args) pkgs; }
