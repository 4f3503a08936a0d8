// The keys that are kept for one harness, and what the user should know about them.
import { formatPath, type Path, refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { nearLimit } from "./keys.ts";
import { serverKeys, withoutSecrets } from "./secrets.ts";
import type { Fields, Remark } from "./source.ts";

const limiting =
  `hooks permissionMode disallowedTools readonly maxTurns steps disable sandbox_mode approval_policy
  permissions default_permissions tools`.split(/\s+/);
const startingPrograms = ["hooks", ...serverKeys];

export function reviewNative(
  native: Fields,
  harness: string,
  file: string,
): { kept: Fields; remarks: Remark[] } {
  const keys = Object.keys(native);
  if (keys.includes("<<"))
    refuse("import", "the merge key `<<` could hide a limit; write its keys out", { file });
  for (const key of keys) {
    const advice = nearLimit(key);
    if (advice !== undefined)
      refuse("import", `the key ${quote(key)} would set no limit; ${advice}`, { file });
  }
  const secrets: Path[] = [];
  const kept = withoutSecrets(native, [], secrets) as Fields;
  const among = (list: readonly string[]): string[] => keys.filter((key) => list.includes(key)).map(quote);
  const messages = [
    ...among(limiting).map((key) => `${key} is kept for ${harness} alone; no other harness will apply it`),
    ...among(startingPrograms).map(
      (key) => `${key} can start programs; read it before you run \`roster gen\``,
    ),
    ...secrets.map(
      (path) =>
        `${quote(formatPath(path))} looks like a secret, so it was left out; declare the server in \`mcpServers\` with a secret's reference`,
    ),
  ];
  return { kept, remarks: messages.map((message) => ({ message })) };
}
