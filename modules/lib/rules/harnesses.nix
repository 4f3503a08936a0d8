# Twin of src/roster/rules/harnesses.ts.
let
  inherit (builtins)
    attrNames
    attrValues
    concatStringsSep
    elem
    filter
    head
    listToAttrs
    replaceStrings
    ;
  inherit (import ../finding.nix)
    eachEntry
    eachItem
    error
    fieldError
    warning
    when
    ;
  inherit (import ../suggest.nix) suggester;
  inherit (import ../text.nix)
    isBlank
    isOneLine
    quote
    startsWith
    ;

  builtIn = builtins.fromJSON (builtins.readFile ./built-in-agents.json);

  looseHarnesses = [
    "claude-code"
    "dsh"
  ];

  commonTools = [
    "Agent"
    "Bash"
    "Edit"
    "Glob"
    "Grep"
    "NotebookEdit"
    "Read"
    "Task"
    "WebFetch"
    "WebSearch"
    "Write"
  ];

  suggestHarness = suggester (attrNames builtIn);
  suggestTool = suggester commonTools;

  spelling = replaceStrings [ "." "_" ] [ "-" "-" ];

  wordFault =
    word:
    if word == null || (isOneLine word && !startsWith "-" word) then
      null
    else
      ''must be one line that does not start with "-"'';

  misspeltTool =
    name: at: tool:
    let
      advice = if elem tool commonTools then "" else suggestTool tool;
    in
    when (startsWith "did you mean" advice) (
      warning "harness" name [ "denyTools" at ] "${quote name} denies ${quote tool}, which is no known tool; ${advice}"
    );

  settings =
    name: agent:
    fieldError "harness" name [ "model" ] (wordFault (agent.model or null))
    ++ fieldError "harness" name [ "effort" ] (wordFault (agent.effort or null))
    ++ eachItem (agent.denyTools or [ ]) (misspeltTool name)
    ++ eachEntry (agent.native or { }) (
      id: _:
      if builtIn ? ${id} then [ ] else fieldError "harness" name [ "native" id ] "is not a harness; ${suggestHarness id}"
    );
in
{
  agents,
  harnesses ? [ ],
  ...
}:
let
  ids = harnesses ++ map (agent: agent.harness or null) (attrValues agents);
  used = filter (id: elem id ids) (attrNames builtIn);
  loose = filter (id: elem id looseHarnesses) used;
  firsts = listToAttrs (
    map (name: {
      name = spelling name;
      value = name;
    }) (attrNames agents)
  );

  asSubagent =
    name:
    {
      description ? null,
      role ? "",
      ...
    }:
    let
      hosts = filter (id: elem (spelling name) builtIn.${id}) used;
      first = firsts.${spelling name};
    in
    when (hosts != [ ]) (
      warning "harness" name [ ]
        "${quote name} is also the name of an agent built into ${concatStringsSep " and " hosts}, and one will hide the other; rename it unless that is meant"
    )
    ++ when (loose != [ ] && first != name) (
      error "harness" name [ ] "${head loose} takes ${quote name} and ${quote first} for one name; rename one of them"
    )
    ++ fieldError "harness" name [ "description" ] (
      if description != null && isBlank description && !isBlank role then
        "is blank, so a harness would skip the agent"
      else
        null
    );
in
eachEntry agents (name: agent: (if used == [ ] then [ ] else asSubagent name agent) ++ settings name agent)
