# Twin of src/roster/rules/tier.ts.
let
  inherit (import ../finding.nix) eachEntry fieldError;
  fault = "cannot be set beside `model`, even one from `defaults`; keep one of them";
in
roster:
eachEntry roster.agents (
  name: agent:
  fieldError "tier" name [ "tier" ] (
    if (agent.tier or null) != null && (agent.model or null) != null then fault else null
  )
)
