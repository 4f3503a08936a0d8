import { createHash } from "node:crypto";
import { join } from "node:path";
import { userFolder } from "./user-folders.ts";

export function trustFolder(): string {
  return join(userFolder("XDG_DATA_HOME"), "trust");
}

export function trustRecordPath(root: string): string {
  return join(trustFolder(), `${createHash("sha256").update(root).digest("hex")}.json`);
}
