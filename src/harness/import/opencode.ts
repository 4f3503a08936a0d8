import { refuse } from "../../roster/finding.ts";
import { isMap } from "../../roster/schema/walk.ts";
import { quote } from "../../roster/text.ts";
import type { Agent } from "../../roster/types.ts";
import { defined, unlessEmpty } from "../parts/wiring.ts";
import { opencodePermission, opencodeTools } from "../tools/opencode.ts";
import { limitsOf, type Rule, toolsFor } from "./permission.ts";
import { type Fields, type Reading, type Settings, without } from "./source.ts";

/** Older and newer names for the keys of `permission`. */
const aliases = new Map([
  ...["write", "patch", "multiedit", "apply_patch"].map((name) => [name, "edit"] as const),
  ["shell", "bash"],
  ["subagent", "task"],
]);

const actions = new Map<unknown, Rule["action"]>([
  ["allow", "allow"],
  ["ask", "ask"],
  ["deny", "deny"],
  [true, "allow"],
  [false, "deny"],
]);

/** Reads one action for everything, a map from key to action or to patterns, and a list of rules. */
function rulesIn(field: string, value: unknown, file: string): Rule[] {
  const rule = (key: unknown, pattern: unknown, written: unknown): Rule => {
    const action = actions.get(written);
    if (typeof key !== "string" || typeof pattern !== "string" || action === undefined) {
      const expected = field === "tools" ? "true or false" : "`allow`, `ask` or `deny`";
      refuse("import", `${quote(field)} must give each tool ${expected}`, { file });
    }
    const lower = key.toLowerCase();
    return {
      key: aliases.get(lower) ?? (Object.hasOwn(opencodeTools, lower) ? lower : key),
      pattern,
      action,
    };
  };
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value.map((item) => rule(item?.action, item?.resource, item?.effect));
  if (!isMap(value)) return [rule("*", "*", value)];
  return Object.entries(value).flatMap(([key, given]) =>
    Object.entries(isMap(given) ? given : { "*": given }).map(([pattern, it]) => rule(key, pattern, it)),
  );
}

/** The rules as a `permission` map, less the keys that are simply denied, which `denyTools` now says. */
function nativePermission(rules: readonly Rule[]): Fields {
  const patterns = new Map<string, Record<string, string>>();
  for (const { key, pattern, action } of rules) {
    const earlier = pattern === "*" ? {} : patterns.get(key);
    // The order of the keys decides which one wins.
    patterns.delete(key);
    patterns.set(key, { ...earlier, [pattern]: action });
  }
  const entries = [...patterns].map(
    ([key, map]) => [key, Object.keys(map).join() === "*" ? map["*"] : map] as const,
  );
  const isCarried = ([key, value]: (typeof entries)[number]): boolean =>
    value === "deny" && (Object.hasOwn(opencodeTools, key) || /^[^_*]+_\*$/.test(key));
  return Object.fromEntries(entries.filter((entry) => !isCarried(entry)));
}

/** In a file of ours, leaves only the rules that did not come from the noted limits or from the spawn gate. */
function addedRules(permission: unknown, { noted, config }: Reading): unknown {
  if (noted === undefined || !isMap(permission)) return permission;
  const gate = config.spawnGate !== undefined && isMap(permission.task) ? { task: permission.task } : {};
  return without(permission, { ...opencodePermission(noted as Agent, []), ...gate });
}

export function opencodeSettings(fields: Fields, reading: Reading): Settings {
  const { tools, permission, permissions, model, reasoningEffort: effort, ...others } = fields;
  const switches = rulesIn("tools", tools, reading.file);
  const rules = [
    ...switches,
    ...rulesIn("permission", addedRules(permission, reading), reading.file),
    ...rulesIn("permissions", permissions, reading.file),
    // `write` and `edit` are one key, and a tool that was switched off must not come back with the other.
    ...switches.filter(({ key, action }) => action === "deny" && !key.includes("*")),
  ];
  const { narrowed, ...limits } = limitsOf(rules);
  const limiting = rules.filter(({ key, action }) => action !== "allow" && key !== "*" && key !== "*_*");
  const untranslated = new Set(limiting.map(({ key }) => key).filter((key) => toolsFor(key).length === 0));
  const messages = [
    ...(narrowed.length > 0
      ? [
          `the rules for ${narrowed.join(", ")} have no exact equivalent, so whatever they limit or ask about is denied`,
        ]
      : []),
    ...[...untranslated].map(
      (key) => `the rule for ${quote(key)} is kept for opencode alone; no other harness will apply it`,
    ),
  ];
  return {
    model,
    effort,
    ...limits,
    native: defined({
      ...without(others, { mode: "all", variant: effort }),
      permission: unlessEmpty(nativePermission(rules)),
    }),
    remarks: messages.map((message) => ({ message })),
  };
}
