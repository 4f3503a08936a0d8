// Keeps secrets out of the roster, which is committed, and which every user of a host can read in the Nix store.
import type { Path } from "../../roster/finding.ts";
import { isMap } from "../../roster/schema/walk.ts";
import { hidden, redact, secretIn } from "../../roster/secret-text.ts";

export const serverKeys: readonly string[] = ["mcpServers", "mcp_servers"];

const secretName = /(token|secret|password|api[-_]?key|access[-_]?key|authorization)$/i;
/** These say "secret" only in the name of a server's variable, header, flag or parameter. */
const serverSecretName = /(^|[-_])(key|pat|pass|passwd|auth|cookie|credentials?)$/i;
const variableReference = /\$\{\w|(^|\s)\$[A-Z_]|\{(env|file):/;

function isServerSecret(name: string, value: string): boolean {
  const isPath = /^(~|\.{0,2})\//.test(value);
  const isNamed = secretName.test(name) || (serverSecretName.test(name) && !isPath);
  return isNamed && !variableReference.test(value);
}

function isSecret(path: Path, value: unknown): boolean {
  // Codex's `env_http_headers` maps a header to the name of a variable.
  if (typeof value !== "string" || path.includes("env_http_headers")) return false;
  const name = String(path.at(-1));
  if (serverKeys.includes(String(path[0]))) return isServerSecret(name, value);
  return secretName.test(name) && !variableReference.test(value);
}

/** Hides a known token, a URL's password, `token=value`, `Authorization: value`, and the argument after `--token`. */
function masked(text: string, previous: unknown): string {
  const flag = typeof previous === "string" && /^--[\w-]+$/.test(previous) ? previous : "";
  if (!text.startsWith("-") && isServerSecret(flag, text)) return hidden;
  const hide = (whole: string, name: string, sign: string, value: string): string =>
    isServerSecret(name, value) ? name + sign + hidden : whole;
  return (secretIn(text) === undefined ? text : redact(text))
    .replace(/(?<=:\/\/[^\s/:@]{0,256}:)[^\s/]+(?=@)/g, (it) => (variableReference.test(it) ? it : hidden))
    .replace(/(?<![\w-])([\w-]+)(=)([^\s&]+)/g, hide)
    .replace(/^([\w-]+)(: ?)(?!\/\/)(.+)$/, hide);
}

/** Adds the path of each secret to `found`. Only a server's texts are masked: a hook that was changed would guard nothing. */
export function withoutSecrets(value: unknown, path: Path, found: Path[], previous?: unknown): unknown {
  if (typeof value === "string" && serverKeys.includes(String(path[0]))) {
    const text = masked(value, previous);
    if (text !== value) found.push(path);
    return text;
  }
  if (Array.isArray(value)) {
    return value.map((item, at) => withoutSecrets(item, [...path, at], found, value[at - 1]));
  }
  if (!isMap(value)) return value;
  const entries = Object.entries(value).flatMap(([key, item]) => {
    if (!isSecret([...path, key], item)) return [[key, withoutSecrets(item, [...path, key], found)]];
    found.push([...path, key]);
    return [];
  });
  return Object.fromEntries(entries);
}
