// Which harness and workspace an operation is about, and the evidence about them now.
import { isInstalled, observe } from "../../harness/probe/index.ts";
import { refuse } from "../../roster/finding.ts";
import { type HarnessId, harnessIds } from "../../roster/harness-ids.ts";
import { type Facts, factsOf } from "../../routing/evidence.ts";
import { evidenceFrom, type HostEvidence, type Observation } from "../../routing/observation.ts";
import { modelsOf } from "../../routing/profile.ts";
import { type ProfileRecord, profileInForce } from "../../routing/profile-store.ts";
import type { Profile } from "../../routing/schema/profile.ts";
import { workspaceAround } from "../../routing/workspace.ts";

export interface Where {
  /** A folder of the workspace. By default, the current one. */
  workspace?: string | undefined;
  harness?: HarnessId | undefined;
}

export interface Place {
  harness: HarnessId;
  workspace: string;
}

/** Variables that a harness sets for the commands that it runs. */
const marks: Partial<Record<HarnessId, string>> = { "claude-code": "CLAUDECODE", codex: "CODEX_THREAD_ID" };

/** The harness that runs this command comes first. */
export async function installedHarnesses(): Promise<HarnessId[]> {
  const found = await Promise.all(harnessIds.map(isInstalled));
  return harnessIds.filter((_, at) => found[at]).sort((left, right) => isInside(right) - isInside(left));
}

function isInside(id: HarnessId): number {
  return process.env[marks[id] ?? ""] ? 1 : 0;
}

/** Of the harnesses with a profile here: the one that runs this command, or else the one set up last. */
export function configuredHarness(workspace: string): HarnessId | undefined {
  const records = harnessIds.flatMap((id) => {
    const record = profileInForce(id, workspace);
    return record ? [{ id, time: Date.parse(record.profile.updated_at ?? "") || 0 }] : [];
  });
  return records.sort((left, right) => isInside(right.id) - isInside(left.id) || right.time - left.time)[0]
    ?.id;
}

/** `otherwise` is for a question that has an answer on a machine with no harness. */
export async function placeOf(where: Where, otherwise?: HarnessId): Promise<Place> {
  const workspace = workspaceAround(where.workspace ?? ".");
  const harness =
    where.harness ??
    configuredHarness(workspace) ??
    (await installedHarnesses())[0] ??
    otherwise ??
    refuse("probe", "no harness is on the PATH; install one, or run `roster setup --harness generic`");
  return { harness, workspace };
}

export interface Survey extends HostEvidence {
  facts: Facts;
  observation: Observation | undefined;
}

/** What is known beside the probe. */
type Known = Pick<ProfileRecord, "confirmed" | "program"> & { profile?: Profile | undefined };

export function surveyFrom(
  place: Place,
  observation: Observation | undefined,
  known: Known,
  now: Date,
): Survey {
  const named = known.profile ? modelsOf(known.profile) : [];
  const evidence = evidenceFrom({ ...place, now, observation, confirmed: known.confirmed, named });
  return { ...evidence, observation, facts: factsOf(evidence.host, now) };
}

/** Probes afresh each time, so the evidence is never older than the run. */
export async function survey(place: Place, known: Known = {}, now = new Date()): Promise<Survey> {
  return surveyFrom(place, await observe(place.harness, place.workspace, known.program), known, now);
}
