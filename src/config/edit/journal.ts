// Changes several files as one. The journal holds each file's text before and after, so any run can finish or undo it.
import { lstatSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { decodeText } from "../../files/decode.ts";
import { formatJson } from "../../files/json.ts";
import { withLock } from "../../files/lock.ts";
import { readStored, type StoredFormat } from "../../files/stored.ts";
import { attempt, unlessMissing } from "../../files/system-error.ts";
import { temporaryPath, writeAtomically } from "../../files/write.ts";
import { type Finding, located, type RosterError, refuse, warning } from "../../roster/finding.ts";
import { caught } from "../reader.ts";
import { demandWritable } from "./confine.ts";
import type { FileChange } from "./types.ts";

const journalFile = ".roster-edit.json";
const lockFile = ".roster-edit.lock";

const content = z.string().nullable();
const journalFormat: StoredFormat<{ version: 1; folder: string; changes: FileChange[] }> = {
  version: 1,
  schema: z.object({
    version: z.literal(1),
    folder: z.string(),
    changes: z.array(z.object({ path: z.string(), before: content, after: content })),
  }),
  remedy: "it records an unfinished edit, so check the roster's files and then delete it",
};

/** What a copy or a clone does not share. The device is left out, since its number can change with a restart. */
export function folderIdentity(root: string): string {
  return `${statSync(root, { bigint: true }).ino} ${realpathSync(root)}`;
}

function bytesOf(root: string, path: string): Buffer | undefined {
  return attempt("read", path, () => unlessMissing(() => readFileSync(join(root, path))));
}

export function textOnDisk(root: string, path: string): string | null {
  const bytes = bytesOf(root, path);
  return bytes === undefined ? null : decodeText(bytes, path);
}

function put(root: string, path: string, text: string | null): void {
  const bom = bytesOf(root, path)?.toString("utf8", 0, 3) === "\ufeff" ? "\ufeff" : "";
  attempt("write", path, () => {
    if (text === null) rmSync(join(root, path), { force: true });
    else writeAtomically(join(root, path), bom + text, { exactMode: 0o600 });
  });
}

/** Touches only the files that are as `from` says. Deletions come last, so that a text always exists somewhere. */
function move(root: string, changes: readonly FileChange[], from: "before" | "after"): void {
  const to = from === "before" ? "after" : "before";
  for (const change of changes.toSorted(
    (left, right) => Number(left[to] === null) - Number(right[to] === null),
  )) {
    rmSync(temporaryPath(join(root, change.path)), { force: true });
    if (textOnDisk(root, change.path) === change[from]) put(root, change.path, change[to]);
  }
}

/** Finishes, or else undoes and returns why. The journal stays only if neither can be done. */
function carryOut(root: string, changes: readonly FileChange[]): RosterError | undefined {
  let failure: RosterError | undefined;
  try {
    const edited = changes.find(
      ({ path, before, after }) => ![before, after].includes(textOnDisk(root, path)),
    );
    if (edited !== undefined) refuse("edit", "it has been changed since", { file: edited.path });
    move(root, changes, "before");
  } catch (thrown) {
    failure = caught(thrown);
    move(root, changes, "after");
  }
  put(root, journalFile, null);
  return failure;
}

function readJournal(root: string): FileChange[] | undefined {
  const stats = lstatSync(join(root, journalFile), { throwIfNoEntry: false });
  if (stats === undefined) return undefined;
  const distrust = (cause: string): never =>
    refuse("file", `this unfinished edit was left alone, since ${cause}; ${journalFormat.remedy}`, {
      file: journalFile,
    });
  if (!stats.isFile() || stats.uid !== process.geteuid?.()) distrust("it is not a file of yours");
  const { folder, changes } = readStored(root, journalFile, journalFormat) ?? {};
  // One that came with the project could change a config between its being read and its being trusted.
  if (changes !== undefined && folder !== folderIdentity(root)) distrust("it was begun in another folder");
  try {
    for (const { path } of changes ?? []) demandWritable(root, path);
  } catch (thrown) {
    distrust(`it names ${caught(thrown).message}`);
  }
  return changes;
}

function settle(root: string): Finding[] {
  rmSync(temporaryPath(join(root, journalFile)), { force: true });
  const changes = readJournal(root);
  if (changes === undefined) return [];
  const failure = carryOut(root, changes);
  const outcome = failure === undefined ? "finished" : `undone (${failure.message})`;
  return [located(warning("edit", null, [], `an interrupted edit was ${outcome}`))];
}

/** Waits for an edit that is under way, and finishes or undoes one that was killed. It never touches trust. */
export async function settleEdits(root: string): Promise<Finding[]> {
  const isThere = (file: string): boolean =>
    lstatSync(join(root, file), { throwIfNoEntry: false }) !== undefined;
  return isThere(journalFile) || isThere(lockFile) ? withLock(root, lockFile, () => settle(root)) : [];
}

/** Runs `work` as the only editor of `root`. It gets the function that makes all the changes or none. */
export function editing(
  root: string,
  work: (commit: (changes: FileChange[]) => void) => Promise<void>,
): Promise<void> {
  return withLock(root, lockFile, () => {
    settle(root);
    return work((changes) => {
      put(root, journalFile, formatJson({ version: 1, folder: folderIdentity(root), changes }));
      const failure = carryOut(root, changes);
      if (failure !== undefined) throw failure;
    });
  });
}
