// The formulas and orders of a project, over those in the user's config folder.
import type { Layer, Named, Workflows } from "../formulas/types.ts";
import { type Finding, hasErrors, RosterError } from "../roster/finding.ts";
import type { Roster } from "../roster/types.ts";
import type { Shelf } from "./definitions.ts";
import { workflowFilesIn } from "./discover.ts";
import { Reader } from "./reader.ts";
import type { Sources } from "./sources.ts";
import { userConfigFolder } from "./user.ts";

export interface LoadedWorkflows extends Workflows {
  findings: Finding[];
}

interface Examined {
  sources: Pick<Sources, "reader" | "workflows">;
  roster?: Roster | undefined;
}

/** The user's own files. They are the operator's, so they need no trust. */
export async function userShelves(): Promise<Shelf[]> {
  const root = userConfigFolder();
  const files = workflowFilesIn(root);
  return files.length === 0
    ? []
    : [await (await import("./definitions.ts")).readShelf("user", new Reader(root), files)];
}

/** `committed` leaves the user's files unread. Nothing heavy is loaded when there are no files. */
export async function loadWorkflows(
  { sources, roster }: Examined,
  { committed = false } = {},
): Promise<LoadedWorkflows> {
  const own: Shelf = { layer: "project", reader: sources.reader, values: sources.workflows ?? new Map() };
  const shelves = [...(committed ? [] : await userShelves()), own];
  if (shelves.every(({ values }) => values.size === 0))
    return { formulas: new Map(), orders: new Map(), findings: [] };
  const [{ definitionsOn, findingsOn }, { readNamed }, { judgeWorkflows }] = await Promise.all([
    import("./definitions.ts"),
    import("./named-files.ts"),
    import("../formulas/catalog.ts"),
  ]);
  const read = (layer: Layer, path: string): Named =>
    readNamed((shelves.find((it) => it.layer === layer) ?? own).reader, path);
  const { faults, ...workflows } = judgeWorkflows(shelves.flatMap(definitionsOn), roster, read);
  const findings: Finding[] = [];
  for (const shelf of shelves) {
    // The user's files serve many teams, so one that does not fit this team is passed over.
    const found = await findingsOn(shelf, faults);
    findings.push(...found.map((it): Finding => (shelf === own ? it : { ...it, severity: "warning" })));
  }
  return { ...workflows, findings };
}

/** Throws a `RosterError` when one of the project's files has an error. */
export async function soundWorkflows(
  examined: Examined,
  options?: { committed: boolean },
): Promise<LoadedWorkflows> {
  const loaded = await loadWorkflows(examined, options);
  if (hasErrors(loaded.findings)) throw new RosterError(loaded.findings);
  return loaded;
}
