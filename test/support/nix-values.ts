import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "./cli.ts";
import { repository } from "./tiers.ts";

/** Nix source for the rules and the prompt. */
export const rosterLib = `(import ${JSON.stringify(join(repository, "modules/lib"))})`;

/** Nix source for any JSON value. It goes through a file, so it does not rely on the writer under test. */
export function viaJson(value: unknown) {
  const path = join(temporaryFolder(), "value.json");
  writeFileSync(path, JSON.stringify(value));
  return `(builtins.fromJSON (builtins.readFile ${JSON.stringify(path)}))`;
}

/** Nix source for the plain value of a generated roster module. */
export function withoutPriorities(moduleSource: string) {
  return `((${moduleSource}) { lib.mkDefault = value: value; })`;
}
