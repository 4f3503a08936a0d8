# The agent's `packages`, looked up in nixpkgs.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  agent = config.agentRoster._agent;

  find = name: lib.attrByPath (lib.splitString "." name) null pkgs;
  # nixpkgs keeps the name of a removed package, as a `throw`.
  exists = name: (builtins.tryEval (lib.isDerivation (find name))).value;
  names = lib.partition exists (lib.unique agent.packages);
in
{
  config = lib.mkIf (agent != null) {
    home.packages = map find names.right;

    assertions = map (name: {
      assertion = false;
      message =
        "agent-roster [packages]: ${agent.name} lists ${builtins.toJSON name}, which is not a package in this nixpkgs. "
        + "Find its attribute name with `nix search nixpkgs`, or add it with an overlay.";
    }) names.wrong;
  };
}
