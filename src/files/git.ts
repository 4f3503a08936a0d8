import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { shellWord } from "./shell.ts";

export interface Untracked {
  paths: string[];
  /** Whether git ignores any of them, so that adding takes `-f`. */
  ignored: boolean;
}

const mostOutputBytes = 100_000_000;

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}

/** Runs git without the one setting by which a repository makes a read run a command. Undefined when git fails. */
export async function git(root: string, args: readonly string[], input = ""): Promise<string | undefined> {
  // Not execa, which takes longer to load than the rest of `gen` takes to run.
  const { execFile } = process.getBuiltinModule("node:child_process");
  const options = { cwd: root, maxBuffer: mostOutputBytes };
  return new Promise((resolve) => {
    const child = execFile("git", ["-c", "core.fsmonitor=false", ...args], options, (error, stdout) =>
      resolve(error === null ? stdout : undefined),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Those of `paths` that exist and that a flake cannot see. None outside a repository, where a flake sees every file. */
export async function untracked(root: string, paths: readonly string[]): Promise<Untracked> {
  const listing = isInRepository(root) ? await git(root, ["ls-files", "-z"]) : undefined;
  if (listing === undefined) return { paths: [], ignored: false };
  const tracked = new Set(listing.split("\0"));
  const missing = paths.filter((path) => !tracked.has(path) && existsSync(join(root, path)));
  const ignored =
    missing.length > 0 && (await git(root, ["check-ignore", "-z", "--stdin"], missing.join("\0")));
  return { paths: missing, ignored: Boolean(ignored) };
}

const mostToNameInAFolder = 5;

function byFolderWhereMany(paths: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const folder of paths.map(dirname)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const isCrowded = (folder: string): boolean =>
    folder !== "." && (counts.get(folder) ?? 0) > mostToNameInAFolder;
  return [...new Set(paths.map((path) => (isCrowded(dirname(path)) ? dirname(path) : path)))];
}

/** The command that makes git track them, from the current folder. */
export function gitAddCommand(root: string, { paths, ignored }: Untracked): string {
  const place = root === process.cwd() ? [] : ["-C", root];
  // With -f, a folder would bring in whatever else is ignored there.
  const what = ignored ? ["-f", ...paths] : byFolderWhereMany(paths);
  return ["git", ...place, "add", ...what].map(shellWord).join(" ");
}
