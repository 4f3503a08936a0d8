// The only place that writes a user's files.
import {
  closeSync,
  fchmodSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";

export interface WriteOptions {
  /** Before the umask. */
  mode?: number;
  /** The mode of the file being replaced, which the umask must not change. */
  exactMode?: number | undefined;
  /** Flush to disk first. Generated files skip this, since they can be made again. */
  durable?: boolean;
}

/** One name per target, so the next run clears what a killed one left. Writers of one target take turns by a lock. */
export function temporaryPath(path: string): string {
  return join(dirname(path), `.${basename(path)}.roster-tmp`);
}

function create(path: string, mode: number): number {
  try {
    return openSync(path, "wx", mode);
  } catch {
    // Seldom needed, and slower than the write itself. Any other fault comes up again.
    mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { force: true });
    return openSync(path, "wx", mode);
  }
}

/** Afterwards the file is whole, old or new, whenever the process dies. */
export function writeAtomically(path: string, content: string, options: WriteOptions = {}): void {
  const temporary = temporaryPath(path);
  const descriptor = create(temporary, options.exactMode ?? options.mode ?? 0o666);
  try {
    if (options.exactMode !== undefined) fchmodSync(descriptor, options.exactMode);
    writeFileSync(descriptor, content);
    if (options.durable ?? true) fsyncSync(descriptor);
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

/** Removes a file, and the folders below `root` that this leaves empty. */
export function removeFile(root: string, path: string): void {
  rmSync(join(root, path), { force: true });
  for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
    try {
      rmdirSync(join(root, folder));
    } catch {
      return;
    }
  }
}
