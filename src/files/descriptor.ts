import { closeSync, openSync } from "node:fs";

/** Keeps a file open while `use` runs. One that this creates is its owner's alone. */
export function withOpen<T>(path: string, flags: string | number, use: (descriptor: number) => T): T {
  const descriptor = openSync(path, flags, 0o600);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
