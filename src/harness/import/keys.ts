// The keys of Markdown agent files, and the ways in which people spell them.
import { suggester } from "../../roster/suggest.ts";

const limitKeys = ["tools", "disallowedTools", "permission", "permissions", "permissionMode", "readonly"];

const otherKeys =
  `name description model effort color skills hooks memory background isolation maxTurns mcpServers
  initialPrompt mode variant reasoningEffort temperature top_p steps hidden disable`.split(/\s+/);

function squeeze(key: string): string {
  return key.toLowerCase().replace(/[-_ ]/g, "");
}

const spellings = new Map([
  ...[...limitKeys, ...otherKeys].map((key) => [squeeze(key), key] as const),
  // A harness ignores these in an agent's file, but whoever wrote them meant a limit.
  ["allowedtools", "tools"],
  ["denytools", "disallowedTools"],
  ["deniedtools", "disallowedTools"],
]);

/** `Disallowed-Tools` is `disallowedTools`. An unknown key stays as it is. */
export function usualSpelling(key: string): string {
  return spellings.get(squeeze(key)) ?? key;
}

export function isKnownKey(key: string): boolean {
  return spellings.has(squeeze(key));
}

/** Whether a line sets a limit, however it is indented or punctuated. */
export function looksLikeLimit(line: string): boolean {
  return limitKeys.includes(usualSpelling(/^\s*([\w-]+)\s*[:=：]/.exec(line)?.[1] ?? ""));
}

const suggest = suggester([...limitKeys, "sandbox_mode"]);

/** "did you mean `tools`?" for an unknown key that is one letter away from a limit. */
export function nearLimit(key: string): string | undefined {
  const advice = isKnownKey(key) || key === "sandbox_mode" ? "" : suggest(key);
  return advice.startsWith("did you mean") ? advice : undefined;
}
