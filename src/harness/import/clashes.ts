// Decides which agents may have the names that they ask for.
import { isDeepStrictEqual } from "node:util";
import { shellWord } from "../../files/shell.ts";
import { error, type Finding, located } from "../../roster/finding.ts";
import { isAgentName } from "../../roster/rules/names.ts";
import { quote } from "../../roster/text.ts";
import type { ReadAgent } from "./read.ts";

/** Says who has this agent's name already, if anyone has. */
export type Holder = (read: ReadAgent) => string | undefined;

function nameFault(group: readonly ReadAgent[], first: ReadAgent, holder: Holder): string | undefined {
  const { name } = first;
  if (name === "") return "no roster name can be made of its name";
  // `agents/x.d.ts` would be taken for a file of types.
  if (!isAgentName(name) || name.endsWith(".d")) {
    return `${quote(name)} cannot name an agent: use at most 64 of a-z, 0-9, ".", "_" and "-", and do not end in ".d"`;
  }
  if (group.some(({ agent }) => !isDeepStrictEqual(agent, first.agent))) {
    return `${quote(name)} is the name in ${group.map(({ file }) => file).join(" and ")}, so none of them was imported`;
  }
  const taken = holder(first);
  return taken === undefined ? undefined : `${quote(name)} is taken: ${taken}`;
}

/** Files that share a name are all refused, since no order makes one the winner. Exact copies count as one. */
export function settleNames(
  agents: readonly ReadAgent[],
  argumentFor: (path: string) => string,
  holder: Holder,
): { accepted: ReadAgent[]; findings: Finding[] } {
  const groups = new Map<string, ReadAgent[]>();
  for (const read of agents) groups.set(read.name, [...(groups.get(read.name) ?? []), read]);
  const accepted: ReadAgent[] = [];
  const findings: Finding[] = [];
  for (const group of groups.values()) {
    const [first, last] = [group[0], group.at(-1)] as [ReadAgent, ReadAgent];
    const fault = nameFault(group, first, holder);
    if (fault === undefined) {
      accepted.push(first);
    } else {
      const path = shellWord(argumentFor(last.path));
      const message = `${fault}; pass \`--rename ${path}=NAME\` or \`--skip ${path}\``;
      findings.push(located(error("name", first.name, [], message), { file: last.file }));
    }
  }
  return { accepted, findings };
}
