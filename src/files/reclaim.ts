// Syncs files into a home whose owner may have done anything to them. Nothing is lost, and little can stop it.
import { chmodSync, lstatSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Finding, RosterError } from "../roster/finding.ts";
import { type Synced, syncFiles } from "./apply.ts";
import { manifestPath } from "./manifest.ts";
import type { Wanted } from "./plan.ts";
import { staysInside } from "./snapshot.ts";
import { attempt } from "./system-error.ts";

export interface Moved {
  path: string;
  to: string;
  reason: string;
}

export interface Reclaimed extends Synced {
  /** What could not be merged into, and was renamed instead. */
  moved: Moved[];
}

function exists(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

function leadsToFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** `a/b/c` as `a` and `a/b`. */
function foldersAbove(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

/** Gives the owner back its right to write in the folders above a path. */
function openFolders(root: string, path: string): void {
  for (const folder of foldersAbove(path)) {
    const stats = lstatSync(join(root, folder), { throwIfNoEntry: false });
    if (!stats?.isDirectory() || stats.uid !== process.getuid?.()) return;
    if ((stats.mode & 0o700) !== 0o700) chmodSync(join(root, folder), stats.mode | 0o700);
  }
}

/** What to move so that the path can be written. A linked folder is someone's arrangement, and stays. */
function obstacleTo(root: string, path: string): string | undefined {
  // Only a damaged manifest names such a path.
  if (!staysInside(path)) return obstacleTo(root, manifestPath);
  for (const folder of foldersAbove(path)) {
    const stats = lstatSync(join(root, folder), { throwIfNoEntry: false });
    if (stats === undefined || (stats.isSymbolicLink() && leadsToFolder(join(root, folder))))
      return undefined;
    if (!stats.isDirectory()) return folder;
  }
  return exists(join(root, path)) ? path : undefined;
}

/** Names copies as the Nix module does for a replaced prompt: the newest is `.replaced`, and older ones get numbers. */
function moveAside(root: string, path: string): string {
  const to = `${path}.replaced`;
  attempt("move", path, () => {
    if (exists(join(root, to))) {
      let number = 1;
      while (exists(join(root, `${to}.~${number}~`))) number += 1;
      renameSync(join(root, to), join(root, `${to}.~${number}~`));
    }
    renameSync(join(root, path), join(root, to));
  });
  return to;
}

/** Only a plan is asked, so a full disk is never taken for a fault of the file. */
async function faults(root: string, wanted: readonly Wanted[]): Promise<readonly Finding[]> {
  try {
    return (await syncFiles(root, wanted, { dryRun: true, force: true })).conflicts;
  } catch (error) {
    if (error instanceof RosterError) return error.findings;
    throw error;
  }
}

/** `syncFiles` with `force`, after moving aside what even that would refuse, such as a file that does not parse. */
export async function reclaimFiles(root: string, wanted: readonly Wanted[]): Promise<Reclaimed> {
  for (const path of [manifestPath, ...wanted.map(({ path }) => path)]) openFolders(root, path);
  const moved: Moved[] = [];
  // One fault can hide the next, as a damaged manifest does.
  for (let before = -1; before < moved.length; ) {
    before = moved.length;
    for (const { file, message } of await faults(root, wanted)) {
      const path = file === null ? undefined : obstacleTo(root, file);
      if (path === undefined || moved.some((earlier) => earlier.path === path)) continue;
      moved.push({ path, to: moveAside(root, path), reason: message.split("; ")[0] ?? message });
    }
  }
  return { ...(await syncFiles(root, wanted, { force: true })), moved };
}
