# Rules 1, 2, 3, 6 and 7. Twin of src/roster/rules/sections.ts.
let
  inherit (import ../finding.nix)
    eachEntry
    eachItem
    error
    when
    ;
  inherit (import ../text.nix) isBlank quote;

  sectionNames = [
    "role"
    "principles"
    "delegation"
    "context"
    "constraints"
  ];

  present =
    name: agent:
    map (
      section: error "sections" name [ section ] "${quote name} has no ${quote section} section; add it"
    ) (builtins.filter (section: !agent ? ${section}) sectionNames);

  role =
    name: agent:
    when (agent ? role && isBlank agent.role) (
      error "role" name [ "role" ] "${quote name} has a blank role; say what the agent is for"
    );

  list =
    section: name: agent:
    when (agent.${section} or null == [ ]) (
      error section name [ section ] "${quote name} has no ${section}; add at least one"
    )
    ++ eachItem (agent.${section} or [ ]) (
      at: item:
      when (isBlank item) (
        error section name [ section at ]
          "${quote name} has a blank entry in its ${section}; fill it in or remove it"
      )
    );

  workingDirectory =
    name: agent:
    when (agent ? context && isBlank (agent.context.workingDirectory or "")) (
      error "working-directory" name [ "context" "workingDirectory" ]
        "${quote name} has no working directory; set `context.workingDirectory`, for example to `~/Claude`"
    );
in
roster:
eachEntry roster.agents (
  name: agent:
  present name agent
  ++ role name agent
  ++ list "principles" name agent
  ++ workingDirectory name agent
  ++ list "constraints" name agent
)
