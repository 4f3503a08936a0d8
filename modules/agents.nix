# The options and the rules, and nothing that needs NixOS: this evaluates under plain `lib.evalModules`.
{
  config,
  lib,
  options,
  ...
}:
let
  inherit (lib) mkOption types;
  generated = import ./generated/options.nix { inherit lib; };

  findings =
    if config.agents == { } then
      [ ]
    else if options.agentRoster.mediator.isDefined then
      (import ./lib).check (
        # Only the roster's own keys: the rules read every value, and other options hold packages and modules.
        builtins.intersectAttrs generated.team config.agentRoster
        // {
          agents = lib.mapAttrs (_: agent: builtins.intersectAttrs generated.agent agent._written) config.agents;
        }
      )
    else
      [
        ((import ./lib/finding.nix).error "mediation" null [ "mediator" ]
          "there is no mediator; set `agentRoster.mediator` to the person at whom every escalation ends"
        )
      ];

  messages =
    severity:
    map (finding: "agent-roster [${finding.rule}]: ${finding.message}") (
      lib.filter (finding: finding.severity == severity) findings
    );
in
{
  options = {
    agents = mkOption {
      type = types.attrsOf (
        types.submodule [
          { options = generated.agent; }
          ./agent-derived.nix
        ]
      );
      default = { };
      description = "The team's agents, by name.";
    };

    agentRoster = generated.team;

    _agentRosterHandlers = mkOption {
      type = types.nullOr types.path;
      internal = true;
      default = null;
      description = "The bundle of the project's extensions, which the generated roster names.";
    };

    _agentRosterWorkflows = mkOption {
      type = types.attrsOf types.path;
      internal = true;
      default = { };
      description = "The project's formulas, orders and their scripts, by their paths in the project.";
    };

    # Without a type, these merge with the declarations in NixOS and home-manager, and stand in where there are none.
    assertions = mkOption { };
    warnings = mkOption { };
  };

  config = {
    assertions = map (message: {
      assertion = false;
      inherit message;
    }) (messages "error");
    warnings = messages "warning";
  };
}
