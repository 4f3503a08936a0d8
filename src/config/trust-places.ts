import { hash } from "node:crypto";
import { join } from "node:path";
import { userFolder } from "./user-folders.ts";

export function trustFolder(): string {
  return join(userFolder("XDG_DATA_HOME"), "trust");
}

export function trustRecordPath(root: string): string {
  return join(trustFolder(), `${hash("sha256", root)}.json`);
}
