# Hands each account to home-manager, which the host imports itself.
{
  config,
  lib,
  options,
  ...
}:
let
  accounts = config.agentRoster._accounts;

  home = _account: agent: {
    imports = [
      ../home
      ../home/reclaim-files.nix
    ];
    agentRoster._agent = agent;
    # Fixed, as a state version must not move when the host upgrades.
    home.stateVersion = lib.mkDefault "26.05";
    # This page documents options that the agent cannot set, and evaluating it is slow.
    manual.manpages.enable = lib.mkDefault false;
  };

  withHomeManager = {
    home-manager.users = lib.mapAttrs home accounts;
    warnings = lib.optional (accounts != { } && config.home-manager.startAsUserService or false) (
      "agent-roster [home-manager]: home-manager.startAsUserService is on, "
      + "so an agent has no PROMPT.md until it logs in."
    );
  };

  withoutHomeManager.assertions = [
    {
      assertion = accounts == { };
      message =
        "agent-roster [home-manager]: this host does not import home-manager, which writes each agent's files. "
        + "Add home-manager.nixosModules.home-manager to its modules.";
    }
  ];
in
{
  # Not mkIf: even a switched-off definition of an undeclared option is an error.
  config = if options ? home-manager then withHomeManager else withoutHomeManager;
}
