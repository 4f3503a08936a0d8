# Options that home-manager or the example host reads or sets. Their types are checked, and they do nothing.
{ extendModules, lib, ... }:
let
  inherit (lib) mkOption types;
  option = import ./option.nix lib;

  fileSystem = types.submodule {
    options = {
      device = option (types.nullOr types.nonEmptyStr) null;
      fsType = mkOption { type = types.nonEmptyStr; };
    };
  };

  # As in NixOS, these exist only inside `virtualisation.vmVariant`.
  vm = extendModules {
    modules = [
      {
        options.virtualisation = {
          graphics = option types.bool true;
          memorySize = option types.ints.positive 1024;
          cores = option types.ints.positive 1;
          writableStoreUseTmpfs = option types.bool true;
          forwardPorts = option (types.listOf (
            types.submodule {
              options = {
                from = option (types.enum [ "host" "guest" ]) "host";
              }
              // lib.genAttrs [ "host" "guest" ] (_: {
                address = option types.str "";
                port = mkOption { type = types.port; };
              });
            }
          )) [ ];
        };
      }
    ];
  };
in
{
  options = {
    boot.loader.grub = {
      enable = option types.bool true;
      device = option types.str "";
      devices = option (types.listOf types.str) [ ];
    };
    environment.pathsToLink = option (types.listOf types.str) [ ];
    fileSystems = option (types.attrsOf fileSystem) { };
    # On in NixOS. With useUserPackages, home-manager would then need a fontconfig package here.
    fonts.fontconfig.enable = option types.bool false;
    networking.hostName = option (types.strMatching "^$|^[[:alnum:]]([[:alnum:]_-]{0,61}[[:alnum:]])?$") "nixos";
    nixpkgs.hostPlatform = mkOption { type = types.either types.str types.attrs; };
    services.getty.autologinUser = option (types.nullOr types.str) null;
    system.stateVersion = option types.str lib.trivial.release;
    system.switch.enable = option types.bool true;
    virtualisation.vmVariant = option vm.type { };
  };
}
