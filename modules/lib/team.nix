# Twin of src/roster/team.ts.
let
  account = agent: agent.account or { };
in
{
  # A set whose keys are everyone who may be delegated to.
  members = roster: roster.agents // roster.humans // { ${roster.mediator} = null; };

  accountName =
    name: agent:
    if builtins.isBool (account agent) then
      null
    else if (account agent).name or null == null then
      name
    else
      agent.account.name;

  accountUid = agent: (account agent).uid or null;
}
