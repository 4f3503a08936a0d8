import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../files/decode.ts";
import { parseJson } from "../files/json.ts";
import { withAddedTypes } from "../gate/added-types.ts";
import { projectSchema } from "../gate/files.ts";
import type { Roster } from "../roster/types.ts";

/** The roster, with the types that were added to the project's schema by hand. */
export function withProjectTypes(roster: Roster, root: string): Roster {
  const file = projectSchema;
  if (roster.spawnGate === undefined || !existsSync(join(root, file))) return roster;
  return withAddedTypes(roster, parseJson(readText(root, file), file));
}
