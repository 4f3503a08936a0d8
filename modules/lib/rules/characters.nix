# Twin of src/roster/rules/characters.ts.
let
  inherit (import ../finding.nix)
    eachEntry
    eachItem
    warning
    when
    ;
  inherit (import ../text.nix) hasControlCharacter quote;
in
roster:
eachEntry roster.agents (
  name: agent:
  let
    inspect =
      path: text:
      when (hasControlCharacter text) (
        warning "text" name path
          "${quote name} has a control character in its ${builtins.head path}; it is kept as written"
      );
    items = section: eachItem (agent.${section} or [ ]) (at: inspect [ section at ]);
  in
  inspect [ "role" ] (agent.role or "")
  ++ items "principles"
  ++ eachEntry (agent.delegation or { }) (key: _: inspect [ "delegation" key ] key)
  ++ inspect [ "context" "workingDirectory" ] (agent.context.workingDirectory or "")
  ++ items "constraints"
)
