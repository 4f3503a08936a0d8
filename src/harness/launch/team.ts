// What a launch gains by belonging to a running team: its tools, a briefing, and a hook that reports its calls. Pure.
import { teamToolNames } from "../../extensions/team-tools.ts";
import { sortedEntries } from "../../roster/text.ts";
import type { Roster } from "../../roster/types.ts";
import type { LaunchRequest, Loss } from "../adapter.ts";
import { lossIf } from "../losses.ts";
import { grantServerName, type Membership, type OwnCommand } from "../parts/grants.ts";
import type { Hooks } from "../parts/hooks.ts";
import type { Named } from "../parts/wiring.ts";
import { toolsOfServer } from "../tools/vocabulary.ts";
import renderBriefing from "./briefing.hbs";

type Choices = Pick<LaunchRequest, "env" | "hooks"> & {
  own?: OwnCommand | undefined;
  /** The harness can be given an MCP server for one run. */
  takesServers: boolean;
};

export interface Joined {
  /** Absent when it has only the commands. */
  member: Membership | undefined;
  briefing: string;
  request: Pick<LaunchRequest, "hooks" | "unattended">;
  losses: Loss[];
}

const ways = [
  ["Take your next task", "`task_claim`", "`roster task claim`"],
  ["Finish it, with the result", "`task_close`", "`roster task close ID --reason TEXT [--outcome failed]`"],
  ["Hand work to a colleague", "`sling`", "`roster sling NAME TEXT`"],
  ["See your unread mail", "`mail_inbox`", "`roster mail inbox`"],
  ["Read a mail, which clears it", "`mail_read`", "`roster mail read ID`"],
  ["Answer a mail or an escalation", "`mail_reply`", "`roster mail reply ID TEXT`"],
  ["Write to any member", "`mail_send`", "`roster mail send NAME TEXT`"],
  ["Ask for a decision", "`escalate`", "`roster escalate TEXT [--task ID]`"],
  ["Pass an escalation on", "`escalate`, with `forward`", "`roster escalate TEXT --forward ID`"],
].map(([goal, tool, command]) => ({ goal, tool, command }));

function briefingOf({ mediator }: Roster, [name, { delegation }]: Named, hasTools: boolean): string {
  const { escalation } = delegation;
  return renderBriefing({
    agent: name,
    ways,
    server: hasTools && grantServerName(name),
    delegates: sortedEntries(delegation)
      .map(([key, target]) => `${target} (${key})`)
      .join(", "),
    escalation:
      escalation === mediator ? `${mediator}, the mediator` : `${escalation}, and end at ${mediator}`,
  }).trimEnd();
}

function withAudit({ hooks, own }: Choices): Hooks {
  const use = { guarded: false, budgetMs: 0 };
  const events = { PostToolUse: use, PostToolUseFailure: use, ...hooks?.events };
  return {
    detects: false,
    via: "launch",
    roster: [own?.command ?? "roster", ...(own?.args ?? [])],
    ...hooks,
    events,
  };
}

/** Undefined outside a team, and for a colleague that an agent launches from inside its own session. */
export function joinTeam(roster: Roster, named: Named, choices: Choices): Joined | undefined {
  const [name, { denyTools = [] }] = named;
  const { ROSTER_SOCKET, ROSTER_SESSION, ROSTER_AGENT } = choices.env;
  if (!ROSTER_SOCKET || (ROSTER_AGENT || name) !== name) return undefined;
  const denied = toolsOfServer(denyTools, grantServerName(name));
  const hasTools = choices.takesServers && denied !== "all";
  const unattended = teamToolNames.filter((tool) => hasTools && !denied.includes(tool));
  const env = { ROSTER_SOCKET, ROSTER_AGENT: name, ...(ROSTER_SESSION && { ROSTER_SESSION }) };
  return {
    member: hasTools ? { agent: name, env } : undefined,
    briefing: briefingOf(roster, named, hasTools),
    request: { hooks: withAudit(choices), unattended },
    losses: lossIf(
      denied === "all",
      name,
      "denyTools",
      "it takes away the team's tools, which leaves the commands",
    ),
  };
}
