# After nixos/modules/system/etc/etc.nix.
{ lib, pkgs, ... }:
let
  inherit (lib) types;
  option = import ./option.nix lib;

  file =
    { name, config, ... }:
    {
      options = {
        target = option types.str name;
        text = option (types.nullOr types.lines) null;
        source = lib.mkOption { type = types.path; };
        mode = option types.str "symlink";
      };
      config.source = lib.mkIf (config.text != null) (pkgs.writeText "etc-${baseNameOf name}" config.text);
    };
in
{
  options.environment.etc = option (types.attrsOf (types.submodule file)) { };
}
