// Reads what a plan needs to know. The manifest is outside input, so every path is confined before it is read.
import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { refuse } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";
import { journalFormat, manifestFormat, manifestPath, recordPaths } from "./manifest.ts";
import { isEntry, type OnDisk, type Snapshot, type Wanted } from "./plan.ts";
import { readStored } from "./stored.ts";
import { attempt, unlessMissing } from "./system-error.ts";

export function staysInside(path: string): boolean {
  return (
    !path.includes("\0") &&
    path.split("/").every((part) => !["", ".", "..", ".git"].includes(part.toLowerCase()))
  );
}

/** Returns a function that tells what is at a path below `root`, which must be a real path. */
export function inspector(root: string): (path: string) => OnDisk {
  const faults = new Map<string, string | undefined>([[".", undefined]]);

  const ownFault = (folder: string): string | undefined => {
    const absolute = join(root, folder);
    const stats = lstatSync(absolute, { throwIfNoEntry: false });
    if (stats === undefined || stats.isDirectory()) return undefined;
    const real = stats.isSymbolicLink() ? unlessMissing(() => realpathSync(absolute)) : undefined;
    if (real === undefined || !lstatSync(real).isDirectory()) return `${quote(folder)} is not a folder`;
    if (real === root || staysInside(relative(root, real).replaceAll(sep, "/"))) return undefined;
    return `${quote(folder)} is a link to ${quote(real)}, and roster writes nothing outside the project's own files`;
  };

  const folderFault = (folder: string): string | undefined => {
    if (!faults.has(folder)) faults.set(folder, folderFault(dirname(folder)) ?? ownFault(folder));
    return faults.get(folder);
  };

  return (path: string): OnDisk =>
    attempt("read", path, (): OnDisk => {
      const reason = staysInside(path)
        ? folderFault(dirname(path))
        : `this path is outside the project's own files; remove it from ${manifestPath}`;
      if (reason !== undefined) return { kind: "forbidden", reason };
      const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
      if (stats === undefined) return { kind: "missing" };
      if (stats.isSymbolicLink()) return { kind: "link" };
      if (!stats.isFile()) return { kind: "forbidden", reason: "this is not a regular file; move it away" };
      return { kind: "file", bytes: readFileSync(join(root, path)), mode: stats.mode & 0o777 };
    });
}

/** `CLAUDE.md` is often a link to `AGENTS.md`. An entry follows a link that stays inside the root. */
export function followLink(root: string, wanted: Wanted): Wanted {
  if (!isEntry(wanted)) return wanted;
  try {
    const path = relative(root, realpathSync(join(root, wanted.path))).replaceAll(sep, "/");
    return staysInside(path) ? { ...wanted, path } : wanted;
  } catch {
    // The snapshot says what is wrong with a path that cannot be resolved.
    return wanted;
  }
}

export function takeSnapshot(root: string, wanted: readonly Wanted[], folder?: string): Snapshot {
  const { manifestPath, journalPath } = recordPaths(folder);
  const inspect = inspector(root);
  const manifestOnDisk = inspect(manifestPath);
  if (manifestOnDisk.kind === "forbidden") refuse("file", manifestOnDisk.reason, { file: manifestPath });
  const manifest = readStored(root, manifestPath, manifestFormat);
  const journal = readStored(root, journalPath, journalFormat);
  const recorded = [manifest, journal].flatMap((record) =>
    Object.keys({ ...record?.files, ...record?.entries }),
  );
  const paths = new Set([...wanted.map(({ path }) => path), ...recorded]);
  const disk = new Map([...paths].map((path) => [path, inspect(path)]));
  return { folder, manifest, journal, disk: disk.set(manifestPath, manifestOnDisk) };
}

function isSame(left: OnDisk, right: OnDisk | undefined): boolean {
  if (left.kind !== "file" || right?.kind !== "file")
    return left.kind === right?.kind && left.kind !== "forbidden";
  return left.mode === right.mode && left.bytes.equals(right.bytes);
}

/** Whether a plan for the earlier one holds for the later. */
export function isUnchanged(earlier: Snapshot, later: Snapshot): boolean {
  // The manifest is among the files, but another run may have replaced it between its two readings.
  const isRecordedAlike = isDeepStrictEqual(
    [earlier.manifest, earlier.journal],
    [later.manifest, later.journal],
  );
  return isRecordedAlike && [...later.disk].every(([path, found]) => isSame(found, earlier.disk.get(path)));
}
