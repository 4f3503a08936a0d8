# After nixos/modules/security/{sudo,sudo-rs,doas}.nix and nixos/modules/config/nix.nix. Nothing here is applied.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  inherit (lib) mkOption types;
  option = import ./option.nix lib;

  rules =
    options:
    option (types.listOf (
      types.submodule {
        options = options // lib.genAttrs [ "users" "groups" ] (_: option (with types; listOf (either str int)) [ ]);
      }
    )) [ ];

  tags = lib.concatMap (tag: [ tag "NO${tag}" ]) [ "PASSWD" "EXEC" "SETENV" "LOG_INPUT" "LOG_OUTPUT" "MAIL" "FOLLOW" "INTERCEPT" ];
  taggedCommand = types.submodule {
    options = {
      command = mkOption { type = types.str; };
      options = option (types.listOf (types.enum tags)) [ ];
    };
  };
  spellCommand = each: if lib.isString each then each else lib.concatStringsSep ":" (each.options ++ [ each.command ]);

  sudoOptions = enabled: {
    enable = option types.bool enabled;
    configFile = mkOption { type = types.lines; };
    extraConfig = option types.lines "";
    extraRules = rules {
      host = option types.str "ALL";
      runAs = option types.str "ALL:ALL";
      commands = mkOption { type = types.listOf (types.either types.str taggedCommand); };
    };
  };

  spell = mark: id: mark + lib.optionalString (lib.isInt id) "#" + toString id;
  sudoLines =
    rule:
    map (who: "${who}  ${rule.host}=(${rule.runAs})  ${lib.concatMapStringsSep ", " spellCommand rule.commands}") (
      map (spell "") rule.users ++ map (spell "%") rule.groups
    );

  sudoConfig =
    cfg:
    lib.mkIf cfg.enable {
      extraRules = lib.singleton {
        users = [ "root" ];
        groups = [ "wheel" ];
        commands = [ "SETENV: ALL" ];
      };
      configFile = lib.concatLines (lib.concatMap sudoLines cfg.extraRules ++ [ cfg.extraConfig ]);
    };

  atom = with types; nullOr (oneOf [ bool int float str path package ]);
in
{
  options = {
    security = {
      sudo = sudoOptions true;
      sudo-rs = sudoOptions false;
      doas = {
        enable = option types.bool false;
        extraConfig = option types.lines "";
        extraRules = rules { noPass = option types.bool false; };
      };
    };

    nix = {
      enable = option types.bool true;
      package = option types.package pkgs.nix;
      extraOptions = option types.lines "";
      settings = option (types.submodule {
        # Freeform in NixOS too.
        freeformType = types.attrsOf (types.either atom (types.listOf atom));
        options.trusted-users = mkOption { type = types.listOf types.str; };
      }) { };
    };
  };

  config = {
    security = {
      sudo = sudoConfig config.security.sudo;
      sudo-rs = sudoConfig config.security.sudo-rs;
      doas.extraRules = lib.mkIf config.security.doas.enable [ { groups = [ "wheel" ]; } ];
    };
    nix.settings.trusted-users = lib.mkIf config.nix.enable [ "root" ];
  };
}
