# Decides which agents have an account on this host.
{ config, lib, ... }:
let
  inherit (import ../lib) accountName;
  isDeployable = import ../home/is-deployable.nix;

  # NixOS stops at once on another name, which would hide the roster's own assertion about it.
  fitsNixos = account: builtins.match "[A-Za-z0-9_.-]{1,31}" account != null;

  entry =
    name: agent:
    let
      account = accountName name agent;
    in
    lib.optional (account != null && fitsNixos account && isDeployable agent) (
      lib.nameValuePair account (agent // { inherit name; })
    );
in
{
  options.agentRoster._accounts = lib.mkOption {
    type = lib.types.raw;
    internal = true;
    readOnly = true;
    default = lib.listToAttrs (lib.concatLists (lib.mapAttrsToList entry config.agents));
    description = "By account name, each agent that this host deploys, with its `name` added.";
  };
}
