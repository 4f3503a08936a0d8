// OpenCode's ordered rules, in which the last match wins, as the roster's limits. What has no equivalent is denied.
import { quote } from "../../roster/text.ts";
import { opencodeTools } from "../tools/opencode.ts";
import { editingTools } from "../tools/vocabulary.ts";
import type { Limits } from "./source.ts";

export interface Rule {
  /** A key of `permission`. It may have wildcards. */
  key: string;
  pattern: string;
  action: "allow" | "ask" | "deny";
}

/** What the rules leave of one key: all but `denied`, or else only `allowed`. */
interface Access {
  isWhole: boolean;
  allowed: string[];
  denied: string[];
  /** The rules say something finer than this. */
  isNarrowed: boolean;
}

/** These name situations, not tools. */
const situations = ["external_directory", "doom_loop", "plan_enter", "plan_exit"];

function matches(wildcard: string, key: string): boolean {
  const source = wildcard
    .replace(/[^\w*?]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".");
  return new RegExp(`^${source}$`).test(key);
}

function accessTo(key: string, rules: readonly Rule[]): Access {
  let access: Access = { isWhole: true, allowed: [], denied: [], isNarrowed: false };
  for (const { pattern, action } of rules.filter((rule) => matches(rule.key, key))) {
    if (pattern === "*") access = { isWhole: action === "allow", allowed: [], denied: [], isNarrowed: false };
    else if (action !== "allow") access.denied.push(pattern);
    else if (!access.isWhole) access.allowed.push(pattern);
    access.isNarrowed ||= action === "ask" || (action === "allow" && access.denied.length > 0);
  }
  return access;
}

/** The roster's tools for a key. A server's tools are named `server_tool`. */
export function toolsFor(key: string): readonly string[] {
  if (key === "edit") return editingTools;
  if (Object.hasOwn(opencodeTools, key)) return opencodeTools[key]?.slice(0, 1) ?? [];
  const [, server, tool] = /^([\w-]+?)_(\*|[\w-]+)$/.exec(key) ?? [];
  if (server === undefined || situations.includes(key)) return [];
  return [tool === "*" ? `mcp__${server}` : `mcp__${server}__${tool}`];
}

/** `narrowed` has the keys of which the limits allow less than the rules do. */
export function limitsOf(rules: readonly Rule[]): Limits & { narrowed: string[] } {
  const isOpen = accessTo("*", rules).isWhole && accessTo("*_*", rules).isWhole;
  const keys = new Set([...Object.keys(opencodeTools), ...rules.map(({ key }) => key)]);
  const [tools, denyTools, narrowed]: [string[], string[], string[]] = [[], [], []];
  for (const key of keys) {
    const names = toolsFor(key);
    const { isWhole, allowed, denied, isNarrowed } = accessTo(key, rules);
    // Only a command's pattern means the same in every harness, and a list of tools is the only place to allow one.
    const hasPatterns = key === "bash" && (isWhole || !isOpen);
    const spell = (pattern: string): string => `${names[0]}(${pattern})`;
    const isGiven = isWhole && (hasPatterns || denied.length === 0);
    // To list a folder is less than `Glob` allows.
    if (isGiven) tools.push(...(key === "list" ? [] : names));
    else if (hasPatterns) tools.push(...allowed.map(spell));
    // A server that is listed brings all its tools, so leaving one off the list is not enough.
    if (!isGiven && (isOpen || names[0]?.startsWith("mcp__"))) denyTools.push(...names);
    if (hasPatterns) denyTools.push(...denied.map(spell));
    const losesPatterns = !hasPatterns && (isWhole ? denied : allowed).length > 0;
    if (names.length > 0 && (isNarrowed || losesPatterns)) narrowed.push(quote(key));
  }
  return { tools: isOpen ? undefined : tools, denyTools, narrowed };
}
