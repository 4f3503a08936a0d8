// The keys that are kept for one harness, and what the user should know about them.
import { formatPath, type Path, refuse } from "../../roster/finding.ts";
import { isMap } from "../../roster/schema/walk.ts";
import { quote } from "../../roster/text.ts";
import { nearLimit } from "./keys.ts";
import type { Fields, Remark } from "./source.ts";

const limiting =
  `hooks permissionMode disallowedTools readonly maxTurns steps disable sandbox_mode approval_policy
  permissions default_permissions`.split(/\s+/);
const startingPrograms = ["hooks", "mcpServers", "mcp_servers"];
const secretName = /(token|secret|password|api[-_]?key|access[-_]?key|authorization)$/i;
const variableReference = /\$\{?\w|\{(env|file):/;

function isSecret(path: Path, value: unknown): boolean {
  // Codex's `env_http_headers` maps a header to the name of a variable.
  if (typeof value !== "string" || path.includes("env_http_headers")) return false;
  return secretName.test(String(path.at(-1))) && !variableReference.test(value);
}

function withoutSecrets(value: unknown, path: Path, found: Path[]): unknown {
  if (Array.isArray(value)) return value.map((item, at) => withoutSecrets(item, [...path, at], found));
  if (!isMap(value)) return value;
  const entries = Object.entries(value).flatMap(([key, item]) => {
    if (!isSecret([...path, key], item)) return [[key, withoutSecrets(item, [...path, key], found)]];
    found.push([...path, key]);
    return [];
  });
  return Object.fromEntries(entries);
}

/** Leaves out secrets, since a roster is committed and every user of a host can read it in the Nix store. */
export function reviewNative(
  native: Fields,
  harness: string,
  file: string,
): { kept: Fields; remarks: Remark[] } {
  const keys = Object.keys(native);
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
