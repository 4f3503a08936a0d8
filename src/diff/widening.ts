// Which edits widen access. Each judge takes an edit below its key, and says what is gained, if anything is.
import { hasLimits, parseTool } from "../harness/tools/vocabulary.ts";
import { agentInputSchema } from "../roster/schema/agent.ts";
import { hints } from "../roster/schema/hints.ts";
import { rosterSchema } from "../roster/schema/roster.ts";
import { bare, isMap, type Schema, schemaAt } from "../roster/schema/walk.ts";
import type { Agent, DraftAgent, DraftRoster } from "../roster/types.ts";
import type { Edit } from "./edits.ts";

export interface AgentContext {
  before: DraftAgent;
  after: DraftAgent;
  /** The keys that opened the account before, by `keyIdentity`. */
  oldKeys: ReadonlySet<string>;
  /** Every uid of the old roster. */
  oldUids: ReadonlySet<unknown>;
  /** The name of every account of the old roster. */
  oldAccounts: ReadonlySet<unknown>;
}

type Judge<Context> = (edit: Edit, context: Context) => string | false;

/** A key without its comment. */
export function keyIdentity(key: unknown): string {
  return String(key).trim().split(/ +/, 2).join(" ");
}

const isAdded = ({ before, after }: Edit): boolean => before === undefined && after !== undefined;
const isRemoved = ({ before, after }: Edit): boolean => before !== undefined && after === undefined;
const isSwitchedOff = ({ before, after }: Edit): boolean => before === true && after !== true;

function isNewKey(edit: Edit, { after, oldKeys }: AgentContext): boolean {
  return isAdded(edit) && after.account !== false && !oldKeys.has(keyIdentity(edit.after));
}

function isRaised({ before, after }: Edit): boolean {
  if (before === undefined || before === "infinity") return false;
  const [was, is] = [String(before), String(after)];
  const amount = (text: string): number =>
    Number.parseFloat(text) * 1024 ** ("KMGT".indexOf(text.slice(-1)) + 1);
  // A share of the host's memory cannot be compared with a size, and neither can no limit at all.
  return was.endsWith("%") !== is.endsWith("%") || !(amount(is) <= amount(was));
}

function mostSessions({ pool }: DraftAgent): number {
  return pool?.max ?? Math.max(pool?.min ?? 0, 1);
}

function gainsTool({ before, after }: Edit): string | false {
  if (!Array.isArray(before)) return false;
  if (!Array.isArray(after)) return "may use every tool";
  const whole = new Set(
    before.map(parseTool).flatMap(({ tool, pattern }) => (pattern === undefined ? [tool] : [])),
  );
  return (
    after.some((rule) => !before.includes(rule) && !whole.has(parseTool(rule).tool)) && "may use more tools"
  );
}

function loosensSpawn(edit: Edit): boolean {
  const key = edit.path.at(-1);
  return (key === "requiredPatterns" && isRemoved(edit)) || (key === "isolation" && isSwitchedOff(edit));
}

function gainsAccount({ path, after }: Edit, { oldUids, oldAccounts }: AgentContext): string | false {
  if (path[1] === "name") return "moves to another account, and gets all that it owns";
  if (path[1] === "uid")
    return oldUids.has(after) && "takes a uid that was another agent's, and so its files";
  if (!isMap(after)) return false;
  return oldAccounts.has(after.name)
    ? "takes an account that was another agent's, and so its home"
    : "gets an account";
}

const agentJudges: Record<string, Judge<AgentContext>> = {
  account: gainsAccount,
  sshKeys: (edit, context) => isNewKey(edit, context) && "can be logged in to with a new key",
  logins: (edit, context) => isNewKey(edit, context) && "can be logged in to with a human's key",
  groups: (edit) => isAdded(edit) && "joins a group",
  trustedByNix: ({ after }) => after === true && "is trusted by Nix, which is as strong as root",
  sharedFolders: (edit) =>
    edit.after === "write" ? "may write to a shared folder" : isAdded(edit) && "may read a shared folder",
  secrets: ({ after }) => after !== undefined && "gets a secret",
  allowSecretsInText: ({ after }) =>
    after === true && "may have secrets in text that every local user can read",
  host: ({ before, after }) =>
    before !== undefined && (after === undefined ? "goes on every host" : "goes on another host"),
  limits: (edit) => isRaised(edit) && (edit.after === undefined ? "loses a limit" : "may get a higher limit"),
  pool: (_, { before, after }) => mostSessions(after) > mostSessions(before) && "may run more sessions",
  git: (edit) =>
    edit.path[1] === "knownHosts" &&
    (String(edit.before ?? edit.after).startsWith("@revoked") ? isRemoved(edit) : isAdded(edit)) &&
    "trusts a host's key",
  tools: gainsTool,
  denyTools: (edit) => isRemoved(edit) && "is no longer denied a tool",
  readOnly: (edit) => isSwitchedOff(edit) && "may change files",
  mcp: (edit) => isAdded(edit) && "gets an MCP server",
  provider: () => "sends its conversations to another provider",
  grants: (edit) => isAdded(edit) && "is granted a tool",
  harness: ({ before }, { after }) =>
    before !== undefined &&
    hasLimits(after as Agent) &&
    "changes harness, which may not enforce its limits on tools",
  native: () => "changes settings that reach its harness unchecked",
  spawn: (edit) => loosensSpawn(edit) && "may be spawned on easier terms",
  delegation: ({ after }, { before }) =>
    typeof after === "string" &&
    !Object.values(before.delegation ?? {}).includes(after) &&
    "may delegate to someone new",
};

function loosensGate(edit: Edit): string | false {
  if (edit.path.length === 1) return isRemoved(edit) && "switches the spawn gate off";
  if (edit.path.length === 3) return isAdded(edit) && "allows a new type of subagent";
  return loosensSpawn(edit) && "allows a type of subagent on easier terms";
}

const teamJudges: Record<string, Judge<DraftRoster>> = {
  mediator: ({ before }) => before !== undefined && "has another mediator, at whom every escalation ends",
  mediation: ({ before }) => before === "direct" && "lets an escalation pass through other agents",
  spawnGate: loosensGate,
  provider: () => "sends conversations to another provider",
  providers: ({ path }) => path[2] !== "model" && "changes where a provider is, or its key",
  mcpServers: ({ path: [, server = ""] }, { agents }) =>
    Object.values(agents).some(({ mcp }) => mcp?.includes(server)) && "changes an MCP server that agents use",
};

/** For a key with no judge of its own, the schema says whether it names commands, endpoints or secrets. */
function judgeBySchema(schema: Schema, { path, after }: Edit): string | false {
  const isGuarded = path.some((_, at) => {
    const field = schemaAt(schema, path.slice(0, at + 1));
    return field !== undefined && hints.get(bare(field))?.needsTrust;
  });
  return isGuarded && after !== undefined && "names a command, an endpoint or a secret";
}

function judging<Context>(
  schema: Schema,
  judges: Record<string, Judge<Context>>,
): (edit: Edit, context: Context) => string | null {
  const byKey = new Map(Object.entries(judges));
  return (edit: Edit, context: Context): string | null =>
    (byKey.get(edit.path[0] ?? "")?.(edit, context) ?? judgeBySchema(schema, edit)) || null;
}

export const agentGain = judging(agentInputSchema, agentJudges);
export const teamGain = judging(rosterSchema, teamJudges);
