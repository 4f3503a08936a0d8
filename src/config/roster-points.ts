// The points that fire while a roster is resolved. What a handler returns is checked like anything a user writes.
import * as z from "zod";
import type { Sections } from "../extensions/points.ts";
import { handlerFailure, type Registry } from "../extensions/registry.ts";
import { error, type Problem } from "../roster/finding.ts";
import { type Resolution, resolveRoster, type WrittenRoster } from "../roster/resolve.ts";
import { agentInputSchema } from "../roster/schema/agent.ts";
import { checkShape } from "../roster/shape.ts";
import { quote } from "../roster/text.ts";
import type { Roster } from "../roster/types.ts";

/** Resolves the roster with its sections as `prompt.compile` leaves them. */
export async function resolveCompiled(written: WrittenRoster, registry: Registry): Promise<Resolution> {
  const plain = resolveRoster(written);
  if (plain.draft === undefined || !registry.has("prompt.compile")) return plain;
  const schema = agentInputSchema.pick({
    role: true,
    principles: true,
    delegation: true,
    context: true,
    constraints: true,
  });
  const compiled = new Map<string, Sections>();
  const faults = new Map<string, Problem>();
  const report = (message: string): unknown =>
    faults.set(message, error("extension", null, ["extensions"], message));
  for (const [agent, { role, principles, delegation, context, constraints }] of Object.entries(
    plain.draft.agents,
  )) {
    const event = { agent, value: { role, principles, delegation, context, constraints } };
    const given = await registry.fire("prompt.compile", event, ({ message }) => report(message));
    const { value, problems } = checkShape(schema, given, agent);
    for (const { message } of problems)
      report(`in what \`prompt.compile\` made of ${quote(agent)}, ${message}`);
    compiled.set(agent, value);
    // A handler that hangs would do so for every agent.
    if (faults.size > 0) return { faults: [...faults.values()], verdicts: [] };
  }
  return resolveRoster(written, compiled);
}

/** What the handlers of `roster.rule` find. Each finding has its handler's name as its rule. */
export async function customVerdicts(roster: Roster, registry: Registry): Promise<Problem[]> {
  if (!registry.has("roster.rule")) return [];
  const schema = z.strictObject({
    message: z.string(),
    agent: z.string().nullable().default(null),
    path: z.array(z.union([z.string(), z.int()])).default([]),
    severity: z.enum(["error", "warning"]).default("error"),
  });
  const problems: Problem[] = [];
  const report = ({ message }: Problem): unknown =>
    problems.push(error("extension", null, ["extensions"], message));
  for (const { handler, item } of await registry.fire("roster.rule", { roster }, report)) {
    const { data } = schema.safeParse(item);
    if (data !== undefined) problems.push({ rule: handler, ...data });
    else report(handlerFailure("roster.rule", handler, "returned no { message, agent, path, severity }"));
  }
  return problems;
}
