// Profiles live outside every repository, one file for each harness and workspace.
import { hash } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { userFolder } from "../config/user-folders.ts";
import { formatJson } from "../files/json.ts";
import { withLock } from "../files/lock.ts";
import { readStored, type StoredFormat } from "../files/stored.ts";
import { attempt, unlessMissing } from "../files/system-error.ts";
import { writeAtomically } from "../files/write.ts";
import { confirmationSchema } from "./observation.ts";
import { workspaceOf } from "./profile.ts";
import { profileSchema, type Scope } from "./schema/profile.ts";

const recordSchema = z.object({
  version: z.literal(1),
  profile: profileSchema,
  /** Any caller can write "user-confirmed" in a profile, so the record says who did. */
  saved_by: z.enum(["setup", "tool"]),
  /** The host's efforts when it was saved, so that a launch needs no probe. */
  scale: z.object({ efforts: z.array(z.string()), defaultEffort: z.string().optional() }),
  confirmed: confirmationSchema.optional(),
  /** The client's program, when it is not the one on the PATH. */
  program: z.string().optional(),
});

export type ProfileRecord = z.infer<typeof recordSchema>;

const format: StoredFormat<ProfileRecord> = {
  version: 1,
  schema: recordSchema,
  remedy: "delete it and run `roster setup`",
};

function folder(): string {
  return join(userFolder("XDG_DATA_HOME"), "profiles");
}

/** With no workspace, that of the global profile. */
function pathOf(harness: string, workspace: string | undefined): string {
  const key = JSON.stringify([harness, workspace ?? null]);
  return join(folder(), `${hash("sha256", key)}.json`);
}

export function storedProfile(harness: string, scope: Scope, workspace: string): ProfileRecord | undefined {
  return readStored(folder(), pathOf(harness, scope === "project" ? workspace : undefined), format);
}

/** The workspace's own. A global one stands in only when a person chose that, with `roster setup --scope global`. */
export function profileInForce(harness: string, workspace: string): ProfileRecord | undefined {
  const own = storedProfile(harness, "project", workspace);
  const global = own ? undefined : storedProfile(harness, "global", workspace);
  return global?.saved_by === "setup" ? global : own;
}

/** What to tell whoever reads a profile that no person has confirmed. */
export function toolCaveat(record: ProfileRecord | undefined): string[] {
  return record?.saved_by === "tool"
    ? ["profile: a tool saved it, so no launch uses it until a person confirms it with `roster setup`"]
    : [];
}

export function storeProfile(record: ProfileRecord): Promise<void> {
  const path = pathOf(record.profile.host.id, workspaceOf(record.profile));
  const write = (): void => writeAtomically(path, formatJson(record), { mode: 0o600 });
  return withLock(folder(), "lock", () => attempt("write", path, write));
}

/** Returns whether there was one. */
export function removeProfile(harness: string, scope: Scope, workspace: string): boolean {
  const path = pathOf(harness, scope === "project" ? workspace : undefined);
  return attempt("delete", path, () => unlessMissing(() => rmSync(path) ?? true)) ?? false;
}
