# Twin of src/roster/rules/secrets.ts.
let
  inherit (import ../finding.nix) eachEntry fieldError;
  inherit (import ./secret-reference.nix) secretReference variableFault;

  storeSecret = reference: if reference == null then [ ] else secretReference null [ "store" "postgres" ] reference;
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
++ storeSecret (roster.store.postgres or null)
