// Trust lives outside the project and is bound to its real path and owner, so nothing in a project can grant it.
import { readdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { formatJson } from "../files/json.ts";
import { withLock } from "../files/lock.ts";
import { readStored, type StoredFormat } from "../files/stored.ts";
import { attempt, unlessMissing } from "../files/system-error.ts";
import { writeAtomically } from "../files/write.ts";
import type { RosterError } from "../roster/finding.ts";
import { driftFrom, type Pin, pinSchema } from "./pin.ts";
import { caught } from "./reader.ts";
import { trustFolder, trustRecordPath } from "./trust-places.ts";

const recordSchema = z.object({
  // A reader of format 1 would pass over `pins`, and trust too much.
  version: z.literal([1, 2]),
  path: z.string(),
  owner: z.number(),
  /** Absent when any content is trusted. There are two while an edit is under way: before it and after it. */
  pins: z.array(pinSchema).min(1).optional(),
});

export type TrustRecord = z.infer<typeof recordSchema>;

const recordFormat: StoredFormat<TrustRecord> = {
  version: 2,
  schema: recordSchema,
  remedy: "run `roster trust` in the project again",
};

function locked<T>(root: string, work: (path: string) => T): Promise<T> {
  const path = trustRecordPath(root);
  return withLock(dirname(path), `${basename(path)}.lock`, () => attempt("write", path, () => work(path)));
}

function save(path: string, root: string, pins: Pin[] | undefined): void {
  const record: TrustRecord = { version: 2, path: root, owner: statSync(root).uid, pins };
  writeAtomically(path, formatJson(record), { mode: 0o600 });
}

/** The user's decision about this folder, unless it has changed hands since. */
export function trustRecord(root: string): TrustRecord | undefined {
  const record = readStored(root, trustRecordPath(root), recordFormat);
  return record?.path === root && record.owner === statSync(root).uid ? record : undefined;
}

export async function grantTrust(root: string, pin?: Pin): Promise<void> {
  await locked(root, (path) => save(path, root, pin && [pin]));
}

/** Returns whether there was anything to revoke. */
export function revokeTrust(root: string): Promise<boolean> {
  return locked(root, (path) => unlessMissing(() => rmSync(path) ?? true) ?? false);
}

/** Replaces the pins, but only while `current` is one of them: this never grants trust, nor mends a broken pin. */
export async function movePin(root: string, current: Pin, next: Pin[]): Promise<void> {
  const holds = (): boolean =>
    trustRecord(root)?.pins?.some((pin) => driftFrom(pin, current).length === 0) ?? false;
  if (holds()) await locked(root, (path) => holds() && save(path, root, next));
}

/** A damaged record hides no other. */
export function listTrust(): (TrustRecord | RosterError)[] {
  const folder = trustFolder();
  const names = attempt("read", folder, () => unlessMissing(() => readdirSync(folder))) ?? [];
  return names
    .filter((name) => name.endsWith(".json"))
    .flatMap((name): TrustRecord | RosterError | [] => {
      try {
        return readStored(folder, join(folder, name), recordFormat) ?? [];
      } catch (thrown) {
        return caught(thrown);
      }
    });
}
