# The `roster` command on a host, the same on NixOS and under standalone home-manager.
# Nothing here is built unless an account has a harness, or the host runs the team.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  inherit (lib) mkOption types;
  cfg = config.agentRoster;
  # What evaluation must know without running an adapter. A test compares the two.
  harnesses = lib.importJSON ./harnesses.json;
  bundle = ../generated/cli.mjs;

  wired = lib.filter (agent: agent.harness != null) cfg._residents;
  usersOf = builtins.groupBy (agent: agent.harness) wired;
  names = lib.concatMapStringsSep ", " (agent: agent.name);

  programOption =
    id: harness:
    mkOption {
      type = types.nullOr (types.either types.package types.path);
      default = if harness ? package then pkgs.${harness.package} or null else null;
      defaultText = lib.literalExpression (if harness ? package then "pkgs.${harness.package}" else "null");
      description = "The package, or the absolute path, of the real program of ${id}. With null, `${harness.command}` is looked up on PATH.";
    };

  # nixpkgs marks what it would refuse to build, and its own error does not say which agent asked.
  isRefused = id: !(cfg.programs.${id}.meta.available or true);
  inUse = lib.filterAttrs (id: _: usersOf ? ${id}) harnesses;

  withProgram =
    id: harness:
    let
      given = cfg.programs.${id};
    in
    harness
    // {
      program =
        if given == null || isRefused id then
          null
        else if lib.isDerivation given then
          lib.getExe' given (given.meta.mainProgram or harness.command)
        else
          "${given}";
    };

  programIsAvailable =
    id: _:
    let
      package = cfg.programs.${id};
      cause =
        if package.meta.unfree or false then
          ''is unfree. Allow it with nixpkgs.config.allowUnfreePredicate = package: lib.getName package == "${lib.getName package}"''
        else
          "is not available on this platform. Name another package in agentRoster.programs.${id}";
    in
    {
      assertion = !isRefused id;
      message =
        "agent-roster [harness]: ${id}, the harness of ${names usersOf.${id}}, ${cause}, "
        + "or set agentRoster.programs.${id} = null to use the one on PATH.";
    };
in
{
  options.agentRoster = {
    package = mkOption {
      type = types.nullOr types.package;
      default = if builtins.pathExists bundle then pkgs.callPackage ./package.nix { inherit bundle; } else null;
      defaultText = lib.literalMD "`modules/generated/cli.mjs` on nixpkgs' Node";
      description = "The package with the `roster` command. Used only when an account has a harness, or the host runs the team.";
    };

    programs = lib.mapAttrs programOption harnesses;

    _residents = mkOption {
      type = types.raw;
      internal = true;
      description = "The agents that are deployed here, each with its `name` added.";
    };

    _served = mkOption {
      type = types.raw;
      internal = true;
      default = null;
      description = "Where systemd runs the team: whose its `sockets` are, and the `settings` as the controller is to see them.";
    };

    _deployed = mkOption {
      type = types.raw;
      internal = true;
      readOnly = true;
      description = "Null, or `project` (the manifest's folder), `roster` (the command for it) and the `harnesses` in use.";
      default =
        if wired == [ ] && cfg._served == null || cfg.package == null then
          null
        else
          import ./deployed.nix { inherit config lib pkgs; } // { harnesses = lib.mapAttrs withProgram inUse; };
    };
  };

  config.assertions = lib.mapAttrsToList programIsAvailable inUse ++ [
    {
      assertion = wired == [ ] || cfg.package != null;
      message =
        "agent-roster [harness]: the harness of ${names wired} needs the roster command on this host, "
        + "and modules/generated/cli.mjs is missing. Set `harness` on an agent in the roster, run `roster gen`, "
        + "and in a git repository `git add modules`. Or set agentRoster.package.";
    }
  ];
}
