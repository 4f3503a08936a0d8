// A backup on disk, which may be larger than memory.
import {
  closeSync,
  fsyncSync,
  openSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { withOpen } from "../files/descriptor.ts";
import { withLock } from "../files/lock.ts";
import { attempt, unlessMissing } from "../files/system-error.ts";
import { temporaryPath } from "../files/write.ts";
import { refuse } from "../roster/finding.ts";
import { Lines } from "../runtime/protocol/wire.ts";
import { backupStart } from "../runtime/store/backup-format.ts";

const chunkSize = 1024 * 1024;
const longestLine = 256 * chunkSize;

function mayReplace(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats === undefined || !stats.isFile()) return stats === undefined;
  const start = Buffer.alloc(backupStart.length);
  return (
    withOpen(path, "r", (descriptor) => readSync(descriptor, start)) === 0 || String(start) === backupStart
  );
}

/** Afterwards the file is a whole backup, the old or the new, whenever the process dies. */
export function writeBackup<T>(
  file: string,
  produce: (write: (text: string) => void) => Promise<T>,
): Promise<T> {
  const writing = <R>(operation: () => R): R => attempt("write", file, operation);
  if (!writing(() => mayReplace(file)))
    refuse("file", "this is no earlier backup, so it is not replaced; choose another name", { file });
  const path = writing(() => unlessMissing(() => realpathSync(file))) ?? resolve(file);
  const temporary = temporaryPath(path);
  return withLock(dirname(path), `.${basename(path)}.roster-lock`, async () => {
    writing(() => rmSync(temporary, { force: true }));
    const descriptor = writing(() => openSync(temporary, "wx", 0o600));
    try {
      const result = await produce((text) => writing(() => writeFileSync(descriptor, text)));
      writing(() => {
        fsyncSync(descriptor);
        renameSync(temporary, path);
        withOpen(dirname(path), "r", fsyncSync);
      });
      return result;
    } finally {
      closeSync(descriptor);
      rmSync(temporary, { force: true });
    }
  });
}

/** A last line with no end is left out, as it may have been cut. */
export async function* linesOfFile(file: string): AsyncGenerator<string> {
  const descriptor = attempt("read", file, () => openSync(file, "r"));
  const lines = new Lines(longestLine);
  try {
    for (let size = 1; size > 0; ) {
      const chunk = Buffer.allocUnsafe(chunkSize);
      size = attempt("read", file, () => readSync(descriptor, chunk));
      for (const line of lines.take(chunk.subarray(0, size))) yield line ?? "";
    }
  } finally {
    closeSync(descriptor);
  }
}
