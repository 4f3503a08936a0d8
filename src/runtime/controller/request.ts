// From a line on a socket to its answer.
import * as z from "zod";
import { formatPath, RosterError, refuse } from "../../roster/finding.ts";
import { suggester } from "../../roster/suggest.ts";
import { quote } from "../../roster/text.ts";
import type { Roster } from "../../roster/types.ts";
import * as field from "../protocol/fields.ts";
import type { Fault, Request, Response } from "../protocol/wire.ts";
import { type Actor, operatorName } from "../work/context.ts";
import { isAgent, memberNamed } from "../work/delegation.ts";
import type { Call, Operation } from "./operation.ts";
import { operations } from "./operations/index.ts";
import type { Team } from "./team.ts";

/** Whose socket a request came in on. */
export interface Owner {
  /** Absent for the operator's own socket. */
  member?: string;
  operator: boolean;
}

export interface Connection extends Pick<Call, "team" | "signal" | "uploads"> {
  owner: Owner;
  send(response: Response): Promise<void>;
}

const envelope = z.object({
  id: z.int(),
  op: field.name,
  args: z.unknown().optional(),
  as: z.unknown().optional(),
  session: field.name.optional(),
});

function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (error === undefined) return data;
  const faults = error.issues.slice(0, 5).map(({ path, message }) => {
    const where = path.length === 0 ? "the request" : quote(formatPath(path.map(String)));
    return `${where}${/^[A-Z]/.test(message) ? ":" : ""} ${message}`.slice(0, 300);
  });
  return refuse("request", faults.join("; "));
}

/** Only an operator may speak for somebody else, and then has that agent's rights alone. */
function actorOf(roster: Roster, owner: Owner, as: unknown, session: Request["session"]): Actor {
  if (!owner.operator) return { name: memberNamed(roster, owner.member ?? ""), operator: false, session };
  if (as === undefined) return { name: owner.member ?? operatorName(roster), operator: true };
  const name = memberNamed(roster, checked(z.object({ as: field.name }), { as }).as);
  return { name, operator: !isAgent(roster, name), session };
}

function operationNamed(op: string): Operation<z.ZodObject, unknown, unknown> {
  if (Object.hasOwn(operations, op)) return Reflect.get(operations, op);
  return refuse("request", `there is no operation ${quote(op)}; ${suggester(Object.keys(operations))(op)}`);
}

function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return refuse("request", "the request is not valid JSON; send one object a line");
  }
}

function faultOf(error: unknown, team: Team): Fault {
  if (error instanceof RosterError)
    return { rule: error.findings[0]?.rule ?? "request", message: error.message };
  team.log(`a request failed: ${error instanceof Error ? error.stack : String(error)}`);
  return { rule: "internal", message: `the controller failed: ${String(error)}; its log has more` };
}

/** Never throws. */
export async function answer(line: string, { owner, send, ...shared }: Connection): Promise<Response> {
  let id: number | null = null;
  try {
    const value = parseLine(line);
    id = envelope.shape.id.safeParse(Object(value).id).data ?? null;
    const request = checked(envelope, value);
    const { input, operatorOnly, run } = operationNamed(request.op);
    const actor = actorOf(shared.team.config.roster, owner, request.as, request.session);
    if (operatorOnly && !actor.operator) {
      refuse("authority", `${quote(request.op)} is for operators, and ${quote(actor.name)} is an agent`);
    }
    const emit = (item: unknown): Promise<void> => send({ id: request.id, item });
    const result = await run({ ...shared, actor, emit }, checked(input, request.args ?? {}));
    shared.team.supervisor.heard(actor, request.op);
    return { id: request.id, result, actor: actor.name };
  } catch (error) {
    return { id, error: faultOf(error, shared.team) };
  }
}
