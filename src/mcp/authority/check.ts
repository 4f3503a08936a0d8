// The one check that every call of every tool passes, whoever defined the tool.
import { randomUUID } from "node:crypto";
import type { Verdict } from "../../extensions/kinds.ts";
import type { Effect, ToolCall } from "../../extensions/points.ts";
import type { Registry } from "../../extensions/registry.ts";
import { quote } from "../../roster/text.ts";
import type { Call, Supervisor } from "../server.ts";
import type { Tool } from "../tool.ts";
import { type LogEntry, logCall } from "./log.ts";
import { askPerson } from "./person.ts";

export interface Authority {
  project: string | null;
  agent: string | null;
  registry: Registry;
  /** The tools that exist and are not the caller's. */
  withheld: readonly string[];
}

type Decision = Pick<LogEntry, "by" | "handler"> & { denial?: string };
type Objection = Exclude<Verdict, { decision: "allow" }>;

function effectOf({ agent, tool, input }: ToolCall): Effect {
  return { agent, effect: "tool", detail: { tool, input } };
}

/** Every guard that asks, or the first that denies. */
async function objections(registry: Registry, tool: Tool, event: ToolCall): Promise<Objection[]> {
  const guards = [
    () => registry.fire("authority.check", event),
    () => registry.fire("tool.before", event),
    ...(tool.readOnly ? [] : [() => registry.fire("effect.before", effectOf(event))]),
  ];
  const found: Objection[] = [];
  for (const guard of guards) {
    const verdict = await guard();
    if (verdict.decision === "deny") return [verdict];
    if (verdict.decision === "ask") found.push(verdict);
  }
  return found;
}

async function decide(registry: Registry, call: Call, tool: Tool, event: ToolCall): Promise<Decision> {
  const found = await objections(registry, tool, event);
  const [first] = found;
  const handler = first?.handler;
  if (first?.decision === "deny") return { by: "guard", handler, denial: first.reason };

  const reasons = [
    ...found.map(({ reason }) => reason),
    ...(tool.approval ? [await tool.approval(event.input)] : []),
  ];
  if (reasons.length === 0) return { by: "grants" };
  const who = event.agent === null ? "Your session" : `The agent ${event.agent}`;
  const input = JSON.stringify(event.input, (_, it) => (typeof it === "bigint" ? String(it) : it), 2);
  const answer = await askPerson(
    call,
    [`${who} wants to call ${tool.name} with ${input}`, ...reasons].join("\n\n"),
  );
  if (answer === "approved") return { by: "person", handler };
  if (answer === "declined") return { by: "person", handler, denial: "a person declined this call" };
  return { by: "nobody", handler, denial: "a person must approve this call, and none could be asked" };
}

export function supervisor({ project, agent, registry, withheld }: Authority): Supervisor {
  return async (call) => {
    const { name, tool } = call;
    const id = randomUUID();
    const isWithheld = withheld.includes(name);
    const log = (event: LogEntry["event"], more: Omit<Decision, "denial"> = {}): void =>
      logCall({ call: id, project, agent, tool: tool || isWithheld ? name : null, event, ...more });
    const deny = ({ denial, ...how }: Decision): never => {
      log("denied", how);
      throw new Error(`denied: ${denial}`);
    };
    if (tool === undefined && isWithheld)
      deny({ by: "grants", denial: `it is not among the \`grants\` of ${quote(agent ?? "")}` });

    let event: ToolCall;
    let decision: Decision;
    try {
      const checked = call.check();
      event = { agent, tool: name, input: checked.input };
      decision = await decide(registry, call, checked.tool, event);
    } catch (error) {
      log("invalid");
      throw error;
    }
    if (decision.denial !== undefined) deny(decision);
    // A call that cannot be recorded does not run.
    log("allowed", decision);

    const outcome = await call.run(event.input).then(
      (output) => ({ output }),
      (thrown) => ({ error: thrown instanceof Error ? thrown.message : String(thrown) }),
    );
    try {
      log("error" in outcome ? "failed" : "succeeded");
    } catch (error) {
      // The caller must not take a call that ran for one that did not.
      console.error(`warning [log]: ${(error as Error).message}`);
    }
    await registry.fire("tool.after", { ...event, ...outcome });
    if ("error" in outcome) throw new Error(outcome.error);
    if (!tool?.readOnly) await registry.fire("effect.after", effectOf(event));
    return outcome.output;
  };
}
