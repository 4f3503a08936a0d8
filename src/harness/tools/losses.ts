// The gaps in tool limits that several harnesses share.
import type { Loss } from "../adapter.ts";
import { lossIf } from "../losses.ts";
import type { Named } from "../parts/wiring.ts";
import { hasPattern, mayUse, parseMcpTool, parseTool } from "./vocabulary.ts";

/** For a harness where `readOnly` only takes the editing tools away. */
export function shellWrites([name, agent]: Named): Loss[] {
  const reason = "the shell can still change files; deny `Bash` to close that";
  return lossIf(agent.readOnly === true && mayUse(agent, "Bash"), name, "readOnly", reason);
}

/** For the patterns in brackets of any tool but those `understood`. */
export function patternLosses(
  [name, agent]: Named,
  keys: readonly ("tools" | "denyTools")[],
  understood: readonly string[] = [],
): Loss[] {
  const isLost = (rule: string): boolean => {
    const { tool } = parseTool(rule);
    return hasPattern(rule) && !understood.includes(tool) && mayUse(agent, tool);
  };
  const reason = "a pattern in brackets is not enforced, so it has the whole tool";
  return keys.flatMap((key) => lossIf(agent[key]?.some(isLost) === true, name, key, reason));
}

/** For a harness whose tools have other names, which a denial such as `Web*` cannot match. */
export function wildcardLosses([name, { denyTools = [] }]: Named): Loss[] {
  const isLost = denyTools.some((rule) => !parseMcpTool(rule) && parseTool(rule).tool.includes("*"));
  return lossIf(isLost, name, "denyTools", "a `*` in a tool's name is not enforced; name each tool");
}
