// Which lines of a source file a code frame may show. A frame is a convenience, so a doubtful line gets none.
import type { Finding } from "../roster/finding.ts";
import { redact } from "../roster/secret-text.ts";

/** Keys below which a mistake is likely to be a secret written in place of its reference. */
const secretHolders = new Set<unknown>(["secrets", "env", "headers", "sshKeys"]);

// A file that does not parse has no findings about its secrets, so these go by the look of the line.
const namesSecret = /secret|password|authorization|bearer |(?:key|token)["']?\s{0,9}[:=]|\benv["']?\s{0,9}:/i;
const encodedRun = /[A-Za-z0-9+/]{60}/;

function isAboutSecret({ rule, path }: Finding): boolean {
  return rule === "secret-in-text" || path.some((key) => secretHolders.has(key));
}

/** The lines of a file, with each one that may hold a secret made empty. `findings` are those in the file. */
export function quotableLines(text: string, findings: readonly Finding[]): string[] {
  const reported = new Set(findings.filter(isAboutSecret).map(({ line }) => line));
  let isInKey = false;
  return text.split(/\r?\n/).map((line, at) => {
    const markers = line.match(/(?:BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY/g);
    if (markers !== null) isInKey = markers.at(-1)?.startsWith("BEGIN") === true;
    const looksSecret = namesSecret.test(line) || encodedRun.test(line) || redact(line) !== line;
    return markers !== null || isInKey || reported.has(at + 1) || looksSecret ? "" : line;
  });
}
