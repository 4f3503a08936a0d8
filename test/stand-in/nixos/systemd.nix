# After nixos/lib/systemd-unit-options.nix and systemd-lib.nix: services and slices, and the unit files made from them.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  inherit (lib) types;
  option = import ./option.nix lib;

  unitNames = option (types.listOf (
    types.strMatching "[a-zA-Z0-9@%:_.\\-]+[.](service|socket|device|mount|automount|swap|target|path|timer|scope|slice)"
  )) [ ];

  # If any value is a list, all add up. Otherwise they must agree.
  setting = lib.mkOptionType {
    name = "systemd option";
    merge =
      location: definitions:
      if lib.any (each: lib.isList each.value) definitions then
        lib.concatMap lib.toList (lib.getValues definitions)
      else
        lib.mergeEqualOption location definitions;
  };

  # Each option, and its key in the [Unit] section.
  relations = {
    after = "After";
    before = "Before";
    requires = "Requires";
    wants = "Wants";
  };

  service =
    { name, config, ... }:
    {
      options = lib.mapAttrs (_: _: unitNames) relations // {
        description = option types.singleLineStr "";
        wantedBy = unitNames;
        unitConfig = option (types.attrsOf setting) { };
        serviceConfig = option (types.attrsOf setting) { };
        environment = option (with types; attrsOf (nullOr (oneOf [ str path package ]))) { };
        path = option (with types; listOf (either package str)) [ ];
        script = option types.lines "";
        restartIfChanged = option types.bool true;
        stopIfChanged = option types.bool true;
      };

      config = {
        path = lib.mkAfter (with pkgs; [ coreutils findutils gnugrep gnused systemd ]);
        environment.PATH = lib.makeBinPath config.path;
        unitConfig =
          lib.concatMapAttrs (
            relation: key: lib.optionalAttrs (config.${relation} != [ ]) { ${key} = toString config.${relation}; }
          ) relations
          // lib.optionalAttrs (config.description != "") { Description = config.description; };
        serviceConfig.ExecStart = lib.mkIf (config.script != "") (
          toString (pkgs.writeShellScript "${name}-start" "set -e\n${config.script}")
        );
      };
    };

  slice.options = {
    overrideStrategy = option (types.enum [ "asDropinIfExists" "asDropin" ]) "asDropinIfExists";
    sliceConfig = option (types.attrsOf setting) { };
  };

  render = lib.generators.toINI { listsAsDuplicateKeys = true; };

  unitFile =
    name: unit:
    pkgs.writeTextDir "${name}.service" (render {
      Unit = unit.unitConfig;
      Service = unit.serviceConfig // {
        Environment =
          lib.mapAttrsToList (key: value: builtins.toJSON "${key}=${value}") (
            lib.filterAttrs (_: value: value != null) unit.environment
          )
          ++ lib.toList (unit.serviceConfig.Environment or [ ]);
        X-RestartIfChanged = unit.restartIfChanged;
        X-StopIfChanged = unit.stopIfChanged;
      };
    });

  links =
    name: unit:
    lib.genAttrs (map (folder: "systemd/system/${folder}${name}.service") (
      [ "" ] ++ map (wanting: "${wanting}.wants/") unit.wantedBy
    )) (_: { source = "${unitFile name unit}/${name}.service"; });

  sliceFile =
    name: unit:
    let
      suffix = lib.optionalString (unit.overrideStrategy == "asDropin") ".d/overrides.conf";
    in
    {
      "systemd/system/${name}.slice${suffix}".text = render { Slice = unit.sliceConfig; };
    };
in
{
  options.systemd = {
    package = option types.package pkgs.systemd;
    slices = option (types.attrsOf (types.submodule slice)) { };
    services = option (types.attrsOf (types.submodule service)) { };
    # home-manager's module names it. No unit file is made from it.
    user.services = option (types.attrsOf (types.submodule service)) { };
  };

  config.environment.etc =
    lib.concatMapAttrs links config.systemd.services // lib.concatMapAttrs sliceFile config.systemd.slices;
}
