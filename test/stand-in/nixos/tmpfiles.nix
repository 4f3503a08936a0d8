# After nixos/modules/system/boot/systemd/tmpfiles.nix.
{ config, lib, ... }:
let
  inherit (lib) types;
  option = import ./option.nix lib;
  cfg = config.systemd.tmpfiles;

  entry = types.submodule (
    { name, ... }:
    {
      options = lib.mapAttrs (_: option types.str) {
        type = name;
        mode = "-";
        user = "-";
        group = "-";
        age = "-";
        argument = "";
      };
    }
  );

  # As in NixOS, only the argument is escaped. The other fields go between single quotes as they are.
  line =
    path: rule:
    lib.concatMapStrings (field: "'${field}' ") [
      rule.type
      path
      rule.mode
      rule.user
      rule.group
      rule.age
    ]
    + lib.strings.escapeC (lib.stringToCharacters "\t\n\r \\") rule.argument;

  lines = paths: lib.concatMap (path: map (line path) (lib.attrValues paths.${path})) (lib.attrNames paths);
in
{
  options.systemd.tmpfiles = {
    rules = option (types.listOf types.str) [ ];
    settings = option (types.attrsOf (types.attrsOf (types.attrsOf entry))) { };
  };

  config.environment.etc = lib.mapAttrs' (
    name: rules: lib.nameValuePair "tmpfiles.d/${name}.conf" { text = lib.concatLines rules; }
  ) (lib.mapAttrs (_: lines) cfg.settings // { "00-nixos" = cfg.rules; });
}
