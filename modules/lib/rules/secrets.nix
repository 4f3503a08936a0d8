# Twin of src/roster/rules/secrets.ts.
let
  inherit (import ../finding.nix) eachEntry fieldError;
  inherit (import ./secret-reference.nix) secretReference variableFault;
in
roster:
eachEntry roster.agents (
  name: agent:
  eachEntry (agent.secrets or { }) (
    variable: reference:
    fieldError "secret" name [ "secrets" variable ] (variableFault variable)
    ++ secretReference name [ "secrets" variable ] reference
  )
)
