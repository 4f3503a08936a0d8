import { basename, dirname, extname } from "node:path";
import { isAgentName } from "../../roster/rules/names.ts";

/** `Jam & Pickle Maker` becomes `jam-pickle-maker`. Empty when no letter or digit of it can be kept. */
export function rosterName(written: string): string {
  if (isAgentName(written)) return written;
  return written
    .normalize("NFKD")
    .replace(/[\p{M}'’]/gu, "")
    .toLowerCase()
    .split(/[^a-z0-9._]+/)
    .filter((word) => /[a-z0-9]/.test(word))
    .join("-")
    .replace(/^[._]+/, "");
}

/** The name that a path implies. `/home/qa/Claude/PROMPT.md` and `qa.prompt.md` are both `qa`. */
export function nameInPath(path: string): string {
  const stem = basename(path, extname(path));
  if (stem !== "PROMPT") return stem.replace(/\.(agent|prompt)$/i, "");
  const folder = dirname(path);
  return basename(basename(folder) === "Claude" ? dirname(folder) : folder);
}
