// The built-in extension points. A new one is one entry here, and a `fire` where it happens.
import type { Decision, Detection, Observation } from "../detectors/types.ts";
import type { Path } from "../roster/finding.ts";
import type { Settings } from "../roster/schema/settings.ts";
import type { DraftAgent, Roster } from "../roster/types.ts";
import type { DecisionAnswer, DecisionQuestion } from "../routing/decision.ts";
import { collector, guard, observer, type Point, projectOnly, transform } from "./kinds.ts";

export type Sections = Pick<DraftAgent, "role" | "principles" | "delegation" | "context" | "constraints">;

export interface RuleFinding {
  message: string;
  /** With `path`, says where the finding is. By default, it is about the whole roster. */
  agent?: string;
  path?: Path;
  /** By default, `error`. */
  severity?: "error" | "warning";
}

export interface Caller {
  /** Null for the operator. */
  agent: string | null;
  /** Where `agent` is a subagent, the agent whose session it runs in. Only a harness's events have it. */
  sessionAgent?: string | null;
  /** The harness and its session, where they are known. */
  harness?: string;
  session?: string;
}

export interface ToolCall extends Caller {
  tool: string;
  input: Record<string, unknown>;
}

export interface ToolResult extends ToolCall {
  output?: unknown;
  /** Present when the call failed. */
  error?: string;
}

/** A change that outlasts the call that makes it. */
export interface Effect extends Caller {
  effect: string;
  detail: Record<string, unknown>;
}

export interface ModelChoice {
  provider?: string | undefined;
  model?: string | undefined;
  effort?: string | undefined;
}

export interface TaskView {
  /** Null for a task that does not exist yet. */
  id: string | null;
  title: string;
  description: string;
  priority: number;
  labels: string[];
  metadata: Record<string, string>;
}

export interface Handover {
  from: string;
  to: string;
  task: TaskView;
}

export interface Completion {
  by: string;
  reason: string | null;
  task: TaskView;
}

/** As `roster events --json` prints it. */
export interface TeamEventView {
  seq: number;
  ts: string;
  type: string;
  actor: string;
  subject?: string | undefined;
  message?: string | undefined;
  payload?: Record<string, unknown> | undefined;
}

type Failed = Caller & { error: string; tool?: string };
type Turn = Caller & { output: string };

function decisionSource(reach: string): ReturnType<typeof collector<DecisionQuestion, DecisionAnswer>> {
  return collector(`Judges what a task does not state, for \`roster route\`. The task's text ${reach}.`);
}

export const points = {
  "config.loaded": observer<{ settings: Settings }>("The layers of settings have been merged."),
  "project.loaded": observer<{ root: string; roster: Roster }>("The roster has passed its rules."),
  "prompt.compile": projectOnly(
    transform<{ agent: string; value: Sections }>("An agent's five sections, before the rules and `gen`."),
  ),
  "roster.rule": collector<{ roster: Roster }, RuleFinding>("Findings, beside those of the built-in rules."),
  "gen.outputs": projectOnly(
    collector<{ roster: Roster }, { path: string; content: string }>("More files for `roster gen` to write."),
  ),
  "session.start": collector<Caller, string>("A session begins. Gives text for the agent to read."),
  "session.end": observer<Caller>("A session has ended."),
  "turn.start": guard<Caller & { prompt: string }>("A prompt is about to reach the agent."),
  "turn.verify": guard<Turn>("The agent wants to end its turn. A denial sends it back to work."),
  "turn.end": observer<Turn>("The agent has ended its turn."),
  "step.end": observer<Caller & { tools: string[] }>("All the calls of one reply have finished."),
  "model.choose": transform<Caller & { value: ModelChoice }>("The provider, model and effort of a launch."),
  // A point for each reach, so that the data limit is applied before any handler sees a task.
  "route.decide.on-device": decisionSource("stays on this machine"),
  "route.decide.private-network": decisionSource("goes to a private network"),
  "route.decide.third-party": decisionSource("goes to a third party"),
  "authority.check": guard<ToolCall>("Whether an agent may call a tool of `roster mcp`."),
  "tool.before": guard<ToolCall>("A tool is about to run."),
  "tool.after": observer<ToolResult>("A tool has run, or failed."),
  "effect.before": guard<Effect>("A lasting change is about to be made."),
  "effect.after": observer<Effect>("A lasting change has been made."),
  "error.classify": collector<Failed, string>("Names the class of an error, ahead of the built-in classes."),
  "error.repair": collector<Failed & { class: string }, string>("Gives the agent advice on an error."),
  "loop.detect": collector<Caller & { history: readonly Observation[] }, Detection>(
    "Looks for a loop, beside the built-in detectors.",
  ),
  "loop.detected": observer<Caller & Decision & { escalation: string }>(
    "An agent has been warned or stopped.",
  ),
  "task.assign": guard<Handover>("A member of a running team is about to give a task to another."),
  "task.verify": guard<Completion>("A member is about to close a task as done. A denial leaves it open."),
  "team.event": observer<TeamEventView>("The running team's log has a new event."),
  "ui.notes": collector<{ view: "show" | "graph" | "session"; agent: string | null }, string>(
    "Lines for the person who looks at a view.",
  ),
};

export type PointName = keyof typeof points;

/** A built-in point by its name, or one that config has declared. */
export type PointRef = PointName | Point;

export type PointOf<Ref extends PointRef> = Ref extends PointName
  ? (typeof points)[Ref] & { name: Ref }
  : Extract<Ref, Point>;

export function pointOf(ref: PointRef): Point {
  return typeof ref === "string" ? { ...points[ref], name: ref } : ref;
}
