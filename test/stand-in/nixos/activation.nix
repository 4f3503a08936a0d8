# After nixos/modules/system/activation/{activation-script,pre-switch-check}.nix.
# The snippets `users` and `etc` call functions of test/host/support/switch.sh.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  inherit (lib) types;
  option = import ./option.nix lib;
  cfg = config.system;

  snippets = option (types.attrsOf (
    types.either types.str (
      types.submodule {
        options = {
          deps = option (types.listOf types.str) [ ];
          text = lib.mkOption { type = types.lines; };
        };
      }
    )
  )) { };

  entries = lib.mapAttrs (_: each: if lib.isString each then lib.noDepEntry each else each) cfg.activationScripts;
in
{
  options = {
    system = {
      activationScripts = snippets;
      # home-manager's module names it. Nothing runs it.
      userActivationScripts = snippets;
      preSwitchChecks = option (types.attrsOf types.str) { };
    };
    services.userborn.enable = lib.mkEnableOption "userborn";
    systemd.sysusers.enable = lib.mkEnableOption "systemd-sysusers";
  };

  config = {
    system.activationScripts = {
      users = if config.services.userborn.enable then "" else { text = "applyAccounts"; };
      etc = lib.stringAfter [ "users" ] "applyEtc";
    };

    assertions = lib.optional config.services.userborn.enable {
      assertion = cfg.activationScripts.users == "";
      message = "userborn needs system.activationScripts.users to be empty";
    };

    system.build = {
      activate = pkgs.writeText "activate" (lib.textClosureMap lib.id entries (lib.attrNames entries));
      preSwitchChecks = pkgs.writeShellScript "pre-switch-checks" (
        lib.concatLines ([ "set -e" ] ++ lib.attrValues cfg.preSwitchChecks)
      );
    };
  };
}
