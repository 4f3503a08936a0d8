// The team at a glance: who runs, on what, what is blocked and what waits for a person.
import { members } from "../../roster/team.ts";
import { quote, sortedEntries } from "../../roster/text.ts";
import type { Agent, Roster } from "../../roster/types.ts";
import { slotName } from "../sessions/names.ts";
import type { View } from "../store/store.ts";
import { blockingTypes, type Task } from "../store/task.ts";
import type { Actor } from "../work/context.ts";
import { isAgent } from "../work/delegation.ts";
import { mailOf } from "../work/mail.ts";
import { type SessionRecord, type Standing, standings, suspensions } from "./standing.ts";
import { strandedEscalations } from "./stranded.ts";

interface Brief {
  id: string;
  title: string;
}

export interface SessionStatus {
  id: string;
  name: string;
  host: string | null;
  state: "idle" | "working" | "asking" | "limited" | "stalled" | "unknown";
  since: string;
  tasks: Brief[];
}

export interface AgentStatus {
  name: string;
  state:
    | "running"
    | "asleep"
    | "manual"
    | "suspended"
    | "quarantined"
    | "backoff"
    | "limited"
    | "unavailable"
    | "unknown";
  reason: string | null;
  sessions: SessionStatus[];
  /** What it holds outside any session. */
  tasks: Brief[];
  ready: number;
  unread: number;
}

export interface Waiting {
  kind: "escalation" | "mail" | "task" | "agent";
  /** With whom it waits. */
  member: string;
  /** Of the mail or the task. */
  id: string | null;
  text: string;
}

export interface Overview {
  agents: AgentStatus[];
  /** `tasks` are the oldest of them. */
  blocked: { count: number; tasks: (Brief & { assignee: string | null; waitsFor: string[] })[] };
  /** Ready tasks that are nobody's, or for a name that is not on the team. */
  unassigned: number;
  waiting: Waiting[];
}

export interface Viewpoint {
  roster: Roster;
  actor: Actor;
  host: string | null;
  /** The other hosts whose controllers are connected to the store. */
  present: readonly string[];
  now: string;
  /** Why this controller cannot run the agent. */
  elsewhere(agent: string): string | undefined;
}

const listed = 20;

function brief({ id, title }: Task): Brief {
  return { id, title };
}

function sessionStatus(
  { agent, host }: Standing,
  session: SessionRecord,
  held: readonly Task[],
  isWatched: boolean,
): SessionStatus {
  const { id, slot, startedAt, hindrance, stalledAt } = session;
  const tasks = held.filter(({ claim }) => claim?.session === id).map(brief);
  const state = hindrance ?? (stalledAt ? "stalled" : tasks.length > 0 ? "working" : "idle");
  return {
    id,
    name: slotName({ agent, slot }),
    host,
    state: isWatched ? state : "unknown",
    since: startedAt,
    tasks,
  };
}

type State = Pick<AgentStatus, "state" | "reason">;

function stateOf(
  agent: Agent,
  own: readonly Standing[],
  here: string | null,
  elsewhere: string | undefined,
): State {
  const unknown = own.find((it) => it.unknown !== undefined)?.unknown;
  if (unknown !== undefined) return { state: "unknown", reason: unknown };
  const isLost = elsewhere !== undefined && own.every(({ host }) => host === here);
  if (isLost && agent.harness !== undefined) return { state: "unknown", reason: elsewhere };
  const hold = own.find((it) => it.hold !== undefined)?.hold;
  const unavailable = own.find((it) => it.unavailable !== undefined)?.unavailable;
  if (hold?.kind === "quarantined") return { state: hold.kind, reason: hold.reason };
  if (own.some(({ sessions }) => sessions.length > 0))
    return { state: "running", reason: unavailable ?? null };
  if (agent.harness === undefined) return { state: "manual", reason: null };
  if (unavailable !== undefined) return { state: "unavailable", reason: unavailable };
  return hold === undefined ? { state: "asleep", reason: null } : { state: hold.kind, reason: hold.reason };
}

async function blockedWork({ tasks }: View): Promise<Overview["blocked"]> {
  const query = { blocked: true, workOnly: true };
  const oldest: Overview["blocked"]["tasks"] = [];
  for (const task of await tasks.list({ ...query, limit: listed })) {
    const waitsFor: string[] = [];
    for (const { on, type } of task.dependencies) {
      if (blockingTypes.includes(type) && (await tasks.get(on))?.status !== "closed") waitsFor.push(on);
    }
    // Otherwise it is the parent that waits.
    if (waitsFor.length === 0 && task.parent !== null) waitsFor.push(task.parent);
    oldest.push({ ...brief(task), assignee: task.assignee, waitsFor });
  }
  return { count: (await tasks.tally(query)).reduce((sum, { count }) => sum + count, 0), tasks: oldest };
}

function needsOf({ name, state, sessions }: AgentStatus): Waiting[] {
  const need = (text: string): Waiting => ({ kind: "agent", member: name, id: null, text });
  return [
    ...(state === "quarantined" ? [need(`is quarantined; run \`roster resume ${name}\``)] : []),
    ...(state === "unavailable" ? [need("cannot start")] : []),
    ...sessions.flatMap((it) =>
      it.state === "asking" ? [need(`asks a question; run \`roster attach ${it.name}\``)] : [],
    ),
    ...sessions.flatMap((it) =>
      it.state === "stalled" ? [need(`has stalled; run \`roster peek ${it.name}\``)] : [],
    ),
  ];
}

async function waitingForPeople(
  view: View,
  roster: Roster,
  messages: readonly Task[],
  { actor, now }: Pick<Viewpoint, "actor" | "now">,
): Promise<Waiting[]> {
  const unseen = (await strandedEscalations(view, roster)).filter(({ since }) => since <= Date.parse(now));
  const stranded = new Map(unseen.map((it) => [it.message.id, it.cause]));
  const mail = messages.map(mailOf).flatMap(({ id, from, to, subject, read, history }): Waiting[] => {
    const isForPerson = !isAgent(roster, to) && (history.length > 0 || !read);
    if (!(isForPerson || stranded.has(id)) || !(actor.operator || [from, to].includes(actor.name))) return [];
    const absent = stranded.has(id) ? ` (${quote(to)} ${stranded.get(id)})` : "";
    return [
      {
        kind: history.length > 0 ? "escalation" : "mail",
        member: to,
        id,
        text: `from ${from}: ${subject}${absent}`,
      },
    ];
  });
  const tasks: Waiting[] = [];
  for (const member of new Set([roster.mediator, ...Object.keys(roster.humans)])) {
    if (isAgent(roster, member)) continue;
    for (const state of [{ held: true }, { ready: true }] as const) {
      for (const { id, title } of await view.tasks.list({ ...state, assignee: member, limit: listed }))
        tasks.push({ kind: "task", member, id, text: title });
    }
  }
  return [...mail, ...tasks];
}

export async function overview(
  view: View,
  { roster, actor, host, present, now, elsewhere }: Viewpoint,
): Promise<Overview> {
  const { tasks, records } = view;
  const [all, suspended] = [[...(await records.all(standings)).values()], await records.all(suspensions)];
  const ready = new Map((await tasks.tally({ ready: true })).map(({ assignee, count }) => [assignee, count]));
  const held = await tasks.list({ held: true });
  const messages = await tasks.list({ type: "message", status: "unfinished" });
  const unread = messages.map(mailOf).filter(({ read }) => !read);
  const isWatched = (it: Standing): boolean => it.host === host || present.includes(it.host ?? "");

  const agents = sortedEntries(roster.agents).map(([name, agent]): AgentStatus => {
    const own = all
      .filter((it) => it.agent === name)
      .map((it) => ((it.hold?.until ?? now) < now ? { ...it, hold: undefined } : it));
    const holding = held.filter(({ assignee }) => assignee === name);
    const sessions = own.flatMap((standing) =>
      standing.sessions.map((it) => sessionStatus(standing, it, holding, isWatched(standing))),
    );
    const gone = own.find((it) => !isWatched(it))?.host;
    const away =
      elsewhere(name) && (gone ? `the controller on ${quote(gone)} is not connected` : elsewhere(name));
    const suspension = suspended.get(name);
    const { state, reason }: State = suspension
      ? {
          state: "suspended",
          reason: `by ${suspension.by}${suspension.reason ? `: ${suspension.reason}` : ""}`,
        }
      : stateOf(agent, own.filter(isWatched), host, away);
    return {
      name,
      state,
      // It may quote the agent's screen.
      reason: actor.operator || actor.name === name ? reason : null,
      sessions,
      tasks: holding.filter(({ claim }) => !sessions.some(({ id }) => id === claim?.session)).map(brief),
      ready: ready.get(name) ?? 0,
      unread: unread.filter(({ to }) => to === name).length,
    };
  });
  const team = new Set<string | null>(members(roster));
  return {
    agents,
    blocked: await blockedWork(view),
    unassigned: [...ready].reduce((sum, [name, count]) => sum + (team.has(name) ? 0 : count), 0),
    waiting: [
      ...(await waitingForPeople(view, roster, messages, { actor, now })),
      ...agents.flatMap(needsOf),
    ],
  };
}
