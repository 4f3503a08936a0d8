// Trust lives outside the project and is bound to its real path and owner, so nothing in a project can grant it.
import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { formatJson } from "../files/json.ts";
import { withLock } from "../files/lock.ts";
import { shellWord } from "../files/shell.ts";
import { readStored, type StoredFormat } from "../files/stored.ts";
import { attempt } from "../files/system-error.ts";
import { writeAtomically } from "../files/write.ts";
import { refuse } from "../roster/finding.ts";
import { userFolder } from "./user-folders.ts";

const recordSchema = z.object({ version: z.literal(1), path: z.string(), owner: z.number() });
type TrustRecord = z.infer<typeof recordSchema>;

const recordFormat: StoredFormat<TrustRecord> = {
  version: 1,
  schema: recordSchema,
  remedy: "run `roster trust` in the project again",
};

function recordPath(root: string): string {
  return join(
    userFolder("XDG_DATA_HOME"),
    "trust",
    `${createHash("sha256").update(root).digest("hex")}.json`,
  );
}

export function isTrusted(root: string): boolean {
  const record = readStored(root, recordPath(root), recordFormat);
  return record?.path === root && record.owner === statSync(root).uid;
}

export async function grantTrust(root: string): Promise<void> {
  const record: TrustRecord = { version: 1, path: root, owner: statSync(root).uid };
  const path = recordPath(root);
  await withLock(dirname(path), `${basename(path)}.lock`, () =>
    attempt("write", path, () => writeAtomically(path, formatJson(record), { mode: 0o600 })),
  );
}

export function refuseUntrusted(root: string, codeFiles: readonly string[]): never {
  const more = codeFiles.length > 5 ? ` and ${codeFiles.length - 5} more` : "";
  const files = `${codeFiles.slice(0, 5).join(", ")}${more}`;
  return refuse(
    "trust",
    `this project is not trusted, so its code was not run: ${files}. It would run with all your rights. ` +
      `Read it, then run \`roster trust -C ${shellWord(root)}\`, or pass --trust for one run`,
    { file: codeFiles[0] ?? null },
  );
}
