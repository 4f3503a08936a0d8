// Reads an old revision straight from git's objects. That needs no index or work tree, and runs no hook or filter.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { refuse } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";
import { git } from "./git.ts";
import { attempt } from "./system-error.ts";

export interface TreeFile {
  /** From the top of the repository. */
  path: string;
  object: string;
  size: number;
  isLink: boolean;
}

export interface Revision {
  commit: string;
  /** Where the folder that was asked about lies in the repository: empty, or ending in a slash. */
  prefix: string;
  files: TreeFile[];
}

function treeFile(entry: string): TreeFile[] {
  const [, mode, object, size, path] = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s.exec(entry) ?? [];
  if (object === undefined || path === undefined) return [];
  // No checkout would write these either.
  if (path.split("/").some((name) => ["", ".", "..", ".git"].includes(name))) return [];
  return [{ path, object, size: Number(size), isLink: mode === "120000" }];
}

export async function readRevision(folder: string, ref: string): Promise<Revision> {
  const prefix = await git(folder, ["rev-parse", "--show-prefix"]);
  if (prefix === undefined) {
    refuse("git", `${quote(folder)} is not in a repository that git can open, or git is not installed`);
  }
  const commit = (
    await git(folder, ["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`])
  )?.trim();
  const listing = commit && (await git(folder, ["ls-tree", "-r", "-l", "-z", "--full-tree", commit]));
  if (commit === undefined || listing === undefined) {
    refuse(
      "git",
      `git knows no commit ${quote(ref)}; name a branch, tag or commit, and fetch it if the clone is shallow`,
    );
  }
  return { commit, prefix: prefix.slice(0, -1), files: listing.split("\0").flatMap(treeFile) };
}

async function contentsOf(folder: string, files: readonly TreeFile[]): Promise<[TreeFile, Buffer][]> {
  const { execa } = await import("execa");
  const input = files.map(({ object }) => `${object}\n`).join("");
  const options = { cwd: folder, input, encoding: "buffer", maxBuffer: 2 ** 31, reject: false } as const;
  const result = await execa("git", ["cat-file", "--batch=%(objectname)"], {
    ...options,
    stripFinalNewline: false,
  });
  const output = Buffer.from(result.stdout.buffer, result.stdout.byteOffset, result.stdout.length);
  let at = 0;
  return files.map((file) => {
    const header = `${file.object}\n`;
    const start = at + header.length;
    if (result.failed || output.toString("latin1", at, start) !== header) {
      refuse("git", `git cannot read the old ${quote(file.path)}`);
    }
    at = start + file.size + 1;
    return [file, output.subarray(start, at - 1)];
  });
}

/** Writes files of the repository that holds `folder` below `target`, which is empty. */
export async function extract(folder: string, files: readonly TreeFile[], target: string): Promise<void> {
  const contents = await contentsOf(folder, files);
  attempt("write in", target, () => {
    // All folders come first and nothing is replaced, so no write can go through a link.
    for (const { path } of files) mkdirSync(dirname(join(target, path)), { recursive: true });
    for (const [{ path, isLink }, content] of contents) {
      if (isLink) symlinkSync(content, join(target, path));
      else writeFileSync(join(target, path), content, { flag: "wx" });
    }
  });
}
