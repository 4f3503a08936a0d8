// Checks tools, packs and `grants`, and says which tools a grant gives. Pure.
import { fieldError, type Problem } from "../roster/finding.ts";
import { suggester } from "../roster/suggest.ts";
import { compareBytes, isBlank, quote, sortedEntries } from "../roster/text.ts";
import type { DraftRoster } from "../roster/types.ts";
import { longestTimeoutMs, type Registered } from "./read.ts";
import { Registry } from "./registry.ts";
import { teamToolOperations } from "./team-tools.ts";

type Fields = Record<string, unknown>;

const keysOf = {
  tool: ["name", "description", "input", "readOnly", "ask", "timeoutMs", "handler"],
  pack: ["name", "description", "tools"],
};

function toolFault({
  name,
  description,
  input,
  handler,
  readOnly,
  ask,
  timeoutMs = 1,
}: Fields): string | undefined {
  // A harness puts up to 30 characters in front, and a model's API takes 64.
  if (!/^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$/.test(String(name)) || String(name).length > 34)
    return 'needs a name of at most 34 letters and digits, with single "-" or "_" between them';
  if (Object.hasOwn(teamToolOperations, String(name)))
    return "has the name of one of the team's tools; rename it";
  if (isBlank(String(description ?? ""))) return "needs a `description`, which is what the model reads";
  if (Object(input)._zod?.def?.type !== "object") return "needs a `z.object(...)` of zod 4 as its `input`";
  if (typeof handler !== "function") return "needs a function as its `handler`";
  if ([readOnly, ask].some((flag) => flag !== undefined && typeof flag !== "boolean"))
    return "takes only true or false for `readOnly` and `ask`";
  const isTime =
    Number.isInteger(timeoutMs) && Number(timeoutMs) >= 1 && Number(timeoutMs) <= longestTimeoutMs;
  return isTime ? undefined : `needs a whole \`timeoutMs\` from 1 to ${longestTimeoutMs}`;
}

function packFault({ name, tools }: Fields, known: readonly string[]): string | undefined {
  if (known.includes(String(name))) return "has the name of a tool; rename one of them";
  if (!Array.isArray(tools) || tools.some((tool) => typeof tool !== "string"))
    return "needs a list of names as its `tools`";
  const unknown = tools.find((tool) => !known.includes(tool));
  if (unknown === undefined) return undefined;
  return `lists ${quote(unknown)}, which is no tool of this config; ${suggester(known)(unknown)}`;
}

/** What is wrong with the tools and packs of one config. */
export function definitionProblems({ definitions }: Registered): Problem[] {
  const tools = definitions.filter(({ defines }) => defines === "tool").map(({ name }) => name);
  return definitions.flatMap(({ defines, ...fields }) => {
    if (defines !== "tool" && defines !== "pack") return [];
    const stray = Object.keys(fields).find((key) => !keysOf[defines].includes(key));
    const fault =
      stray === undefined
        ? defines === "tool"
          ? toolFault(fields)
          : packFault(fields, tools)
        : `has the unknown key ${quote(stray)}; ${suggester(keysOf[defines])(stray)}`;
    const text = fault && `has the ${defines} ${quote(fields.name)}, which ${fault}`;
    return fieldError("tool", null, ["extensions"], text);
  });
}

/** The tools that each name gives. The user's config has no part, so a grant means the same on every machine. */
export function grantable({ registered }: Registry): Map<string, readonly string[]> {
  const project = new Registry(registered.filter(({ layer }) => layer === "project"));
  return new Map([
    ...[...project.definitions("tool").keys()].map((name) => [name, [name]] as const),
    ...[...project.definitions("pack")].map(([name, { tools }]) => [name, tools] as const),
  ]);
}

/** Has no twin in Nix, which cannot see a config's tools. A host's build runs it. */
export function grantProblems({ agents, mcpServers = {} }: DraftRoster, registry: Registry): Problem[] {
  const known = grantable(registry);
  const suggest = suggester([...known.keys()].sort(compareBytes));
  const unknown = sortedEntries(agents).flatMap(([agent, { grants = [] }]) =>
    grants.flatMap((name, at) => {
      if (known.has(name)) return [];
      const text = `is ${quote(name)}, which is no tool or pack of the project; ${suggest(name)}`;
      return fieldError("grants", agent, ["grants", at], text);
    }),
  );
  const isInUse = Object.values(agents).some(({ grants = [] }) => grants.length > 0);
  const rivals = Object.keys(mcpServers).filter((name) => isInUse && /^roster[-_]/.test(name));
  const reserved = 'starts with "roster-", as the servers that `grants` make do; rename it';
  return [
    ...unknown,
    ...rivals.flatMap((name) => fieldError("grants", null, ["mcpServers", name], reserved)),
  ];
}
