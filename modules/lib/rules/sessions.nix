# Twin of src/roster/rules/sessions.ts.
let
  inherit (import ../finding.nix) eachEntry fieldError;
  inherit (import ../text.nix) isBlank quote;

  commandFault =
    agent:
    if (agent.command or null) == null then
      null
    else if (agent.harness or null) != "generic" then
      "needs `harness: \"generic\"`, since every other harness has a command of its own"
    else if agent.command == [ ] || isBlank (builtins.head agent.command) then
      "names no program"
    else
      null;

  poolFault =
    name: agent: agents:
    let
      min = if (agent.pool.min or null) == null then 0 else agent.pool.min;
      byDefault = if min > 1 then min else 1;
      max = if (agent.pool.max or null) == null then byDefault else agent.pool.max;
      members = builtins.genList (index: "${name}-${toString (index + 2)}") (max - 1);
      taken = builtins.filter (member: agents ? ${member}) members;
    in
    if min > max then
      "has a `min` above its `max`"
    else if taken != [ ] then
      "would have a session named ${quote (builtins.head taken)}, which is an agent; rename one"
    else
      null;
in
roster:
eachEntry roster.agents (
  name: agent:
  fieldError "command" name [ "command" ] (commandFault agent)
  ++ fieldError "pool" name [ "pool" ] (poolFault name agent roster.agents)
)
