// What changed between two rosters. Pure.
import { agentInputSchema } from "../roster/schema/agent.ts";
import { rosterSchema } from "../roster/schema/roster.ts";
import { isMap } from "../roster/schema/walk.ts";
import { hidden, maskSecrets } from "../roster/secret-text.ts";
import { accountName, accountUid } from "../roster/team.ts";
import { firstLineOfProse, sortedEntries } from "../roster/text.ts";
import type { DraftAgent, DraftRoster } from "../roster/types.ts";
import { type Edit, edits } from "./edits.ts";
import { accountOwners, type Membership, membership } from "./membership.ts";
import { promptPatch } from "./prompts.ts";
import { agentGain, keyIdentity, teamGain } from "./widening.ts";

export interface Difference extends Edit {
  /** Its new name, or null for a setting of the team. */
  agent: string | null;
  /** What is gained, or null when the change does not widen access. */
  gain: string | null;
}

export interface Comparison extends Membership {
  widening: Difference[];
  /** Every other change but those to the prose of a prompt. */
  changes: Difference[];
  prompts: { agent: string; patch: string }[];
}

/** For each human in `logins`, the keys that it lets in. */
function loginKeys({ logins = [] }: DraftAgent, { humans }: DraftRoster): Record<string, string[]> {
  return Object.fromEntries(logins.map((human) => [human, humans[human]?.sshKeys ?? []]));
}

/** Spells out what the agent's keys imply, and leaves out what its prompt's patch shows. */
function comparable(name: string, agent: DraftAgent, roster: DraftRoster): Record<string, unknown> {
  const { role = "", principles: _, constraints: __, description, ...rest } = agent;
  const account = accountName(name, agent);
  return {
    ...rest,
    description: description === firstLineOfProse(role) ? undefined : description,
    account: account === null ? false : { ...agent.account, name: account },
    logins: loginKeys(agent, roster),
  };
}

/** Without an account these keys gave nothing, so they are all new when it gets one. */
function inForce(before: DraftAgent, after: DraftAgent): DraftAgent {
  if (before.account !== false || after.account === false) return before;
  const { sshKeys, logins, groups, trustedByNix, sharedFolders, secrets, ...rest } = before;
  return rest;
}

/** A new agent is compared with one that has nothing. Tools count once they are listed or a harness offers them. */
function blankFor(
  name: string,
  agent: DraftAgent,
  roster: DraftRoster,
  oldAccounts: Set<string>,
): DraftAgent {
  const account = accountName(name, agent);
  const hasTools =
    agent.tools !== undefined || agent.harness !== undefined || Boolean(roster.harnesses?.length);
  const toPeople = Object.entries(agent.delegation ?? {}).filter(
    ([, to]) => !Object.hasOwn(roster.agents, to),
  );
  return {
    // An account that starts empty gains nothing by itself.
    account: account === null || oldAccounts.has(account) ? false : { name: account },
    delegation: Object.fromEntries(toPeople),
    ...(hasTools ? { tools: [] } : {}),
  };
}

function masked(value: unknown): unknown {
  if (typeof value === "string") return maskSecrets(value);
  if (Array.isArray(value)) return value.map(masked);
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [maskSecrets(key), masked(item)]));
}

/** The old revision is unchecked, and the change under review may be the one that takes a secret out of it. */
export function difference(
  agent: string | null,
  { path, before, after }: Edit,
  gain: string | null,
): Difference {
  const isPlainPartOfServer = path[2] !== undefined && path[2] !== "env" && path[2] !== "headers";
  const mayBeSecret = path[0] === "secrets" || (path[0] === "mcpServers" && !isPlainPartOfServer);
  return {
    agent,
    path: path.map(maskSecrets),
    ...(before === undefined ? {} : { before: mayBeSecret ? hidden : masked(before) }),
    ...(after === undefined ? {} : { after: masked(after) }),
    gain,
  };
}

/** `before` is undefined where there was no project. `beside` is what has changed outside the roster. */
export function compareRosters(
  before: DraftRoster | undefined,
  after: DraftRoster,
  beside: readonly Difference[] = [],
): Comparison {
  const old = before ?? { mediator: after.mediator, humans: {}, agents: {} };
  const members = membership(old, after);
  const newNames = new Map(members.agents.renamed.map(({ from, to }) => [from, to]));
  const newName = (name: string): string => newNames.get(name) ?? name;
  const predecessors = new Map(
    Object.entries(old.agents).map(([name, agent]) => [newName(name), { name, agent }]),
  );
  const oldUids = new Set(Object.values(old.agents).map(accountUid));
  const oldAccounts = new Set(accountOwners(old).keys());

  const inAgent = (name: string, agent: DraftAgent): Difference[] => {
    const previous = predecessors.get(name);
    const written =
      previous === undefined ? blankFor(name, agent, after, oldAccounts) : inForce(previous.agent, agent);
    const targets = Object.entries(written.delegation ?? {}).map(([key, target]) => [key, newName(target)]);
    const was = { ...written, delegation: Object.fromEntries(targets) };
    const keys = [...(was.sshKeys ?? []), ...Object.values(loginKeys(was, old)).flat()];
    const context = {
      before: was,
      after: agent,
      oldKeys: new Set(keys.map(keyIdentity)),
      oldUids,
      oldAccounts,
    };
    const found = edits(
      agentInputSchema,
      comparable(previous?.name ?? name, was, old),
      comparable(name, agent, after),
    );
    return found.map((edit) =>
      difference(
        name,
        previous === undefined ? { ...edit, before: undefined } : edit,
        agentGain(edit, context),
      ),
    );
  };

  const settings = edits(
    rosterSchema,
    { ...old, mediator: newName(old.mediator), agents: {} },
    { ...after, agents: {} },
  );
  const agents = sortedEntries(after.agents);
  const all = [
    ...settings.map((edit) => difference(null, edit, teamGain(edit, after))),
    ...agents.flatMap(([name, agent]) => inAgent(name, agent)),
    ...beside,
  ];
  return {
    widening: all.filter(({ gain }) => gain !== null),
    ...(masked(members) as Membership),
    changes: all.filter(({ gain }) => gain === null),
    prompts: agents.flatMap(([name, agent]) => {
      const patch = promptPatch(predecessors.get(name)?.agent, agent);
      return patch === undefined ? [] : [{ agent: name, patch }];
    }),
  };
}
