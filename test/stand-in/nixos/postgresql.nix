# After nixos/modules/services/databases/postgresql.nix. The server is whichever a test has put in its container.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  inherit (lib) mkOption types;
  option = import ./option.nix lib;
  cfg = config.services.postgresql;

  user.options = {
    name = mkOption { type = types.str; };
    ensureDBOwnership = option types.bool false;
  };

  statements =
    map (name: ''CREATE DATABASE "${name}"'') cfg.ensureDatabases
    ++ lib.concatMap (
      { name, ensureDBOwnership }:
      [ ''CREATE USER "${name}"'' ] ++ lib.optional ensureDBOwnership ''ALTER DATABASE "${name}" OWNER TO "${name}"''
    ) cfg.ensureUsers;

  asServer = {
    path = [ "/opt/postgresql" ];
    environment = {
      PGDATA = "/var/lib/postgresql";
      PGPORT = toString cfg.settings.port;
    };
    serviceConfig.User = "postgres";
  };
in
{
  options.services.postgresql = {
    enable = option types.bool false;
    authentication = option types.lines "";
    ensureDatabases = option (types.listOf types.str) [ ];
    ensureUsers = option (types.listOf (types.submodule user)) [ ];
    settings = option (types.submodule { options.port = option types.port 5432; }) { };
  };

  config = lib.mkIf cfg.enable {
    assertions = map (each: {
      assertion = each.ensureDBOwnership -> lib.elem each.name cfg.ensureDatabases;
      message = "${each.name} is to own a database that is not in services.postgresql.ensureDatabases.";
    }) cfg.ensureUsers;

    services.postgresql.authentication = lib.mkAfter ''
      local all all peer
      host all all 127.0.0.1/32 md5
    '';

    users.users.postgres = {
      isSystemUser = true;
      group = "postgres";
    };
    users.groups.postgres = { };

    systemd = {
      targets.postgresql = {
        wantedBy = [ "multi-user.target" ];
        requires = [
          "postgresql.service"
          "postgresql-setup.service"
        ];
      };

      services.postgresql = lib.recursiveUpdate asServer {
        script = ''
          [ -e $PGDATA/PG_VERSION ] || initdb --no-sync --encoding UTF8 --no-locale
          exec postgres -k /run/postgresql -c hba_file=${pkgs.writeText "pg_hba.conf" cfg.authentication}
        '';
        serviceConfig = {
          Type = "notify";
          KillSignal = "SIGINT";
          KillMode = "mixed";
          RuntimeDirectory = "postgresql";
          StateDirectory = "postgresql";
          StateDirectoryMode = "0750";
        };
      };

      services.postgresql-setup = lib.recursiveUpdate asServer {
        after = [ "postgresql.service" ];
        # What exists already is an error that psql passes over.
        script = "psql <${pkgs.writeText "setup.sql" (lib.concatMapStrings (it: "${it};\n") statements)}";
        serviceConfig = {
          Type = "oneshot";
          RemainAfterExit = true;
        };
      };
    };
  };
}
