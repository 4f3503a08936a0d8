// Preview, apply and validate. Approval, which comes between the first two, is a command.
import { join } from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { changedSince, digestOf, freezeFiles, writeFrozen } from "../../files/frozen.ts";
import { loadProbe } from "../../harness/probe/index.ts";
import { refuse } from "../../roster/finding.ts";
import { redact } from "../../roster/secret-text.ts";
import { quote } from "../../roster/text.ts";
import { configFaults } from "../../routing/config-faults.ts";
import {
  approvedPreview,
  type Preview,
  storedPreview,
  storePreview,
  usePreview,
} from "../../routing/preview-store.ts";
import { type ProfileRecord, profileInForce } from "../../routing/profile-store.ts";
import { refuseFaults } from "../../routing/read.ts";
import { type ExecutionConfig, effortOf, mainSlot } from "../../routing/schema/result.ts";
import type { ModelChoice } from "../../routing/tier.ts";
import { workspaceAround } from "../../routing/workspace.ts";
import { whyStale } from "./profiles.ts";
import { type Place, placeOf, type Survey, survey, type Where } from "./survey.ts";

function requireProfile({ harness, workspace }: Place): ProfileRecord {
  const message = `${quote(workspace)} has no stored profile for ${harness}; run \`roster setup\``;
  return profileInForce(harness, workspace) ?? refuse("profile", message);
}

function hashOfProfile(record: ProfileRecord | undefined): string {
  return digestOf(JSON.stringify(record?.profile ?? null));
}

/** Only the main session's model is a setting. Workers and the review get theirs as they are started. */
function choiceIn(config: ExecutionConfig): ModelChoice {
  return { model: mainSlot(config).model, effort: effortOf(mainSlot(config)) };
}

export async function previewChoice(place: Place, choice: ModelChoice): Promise<Preview> {
  const record = requireProfile(place);
  const probe =
    (await loadProbe(place.harness)) ??
    refuse("preview", `roster cannot write the settings of ${place.harness}; follow the plan by hand`);
  const changes = await freezeFiles(place.workspace, probe.settings(choice, place.workspace));
  const patches = changes
    .filter(({ file, before }) => file.content !== before)
    .map(({ file: { path, content }, before }) =>
      // No context: the lines around ours may be secrets, and an agent reads this.
      createTwoFilesPatch(path, path, before, content, undefined, undefined, {
        context: 0,
        headerOptions: FILE_HEADERS_ONLY,
      }),
    );
  return storePreview({
    ...place,
    scope: record.profile.scope.type,
    profile_hash: hashOfProfile(record),
    choice,
    files: changes.map(({ file }) => file),
    diff: redact(patches.join("")),
  });
}

/** `found` saves a second probe. */
export async function previewConfig(place: Place, config: ExecutionConfig, found?: Survey): Promise<Preview> {
  const record = requireProfile(place);
  const now = found ?? (await survey(place, record));
  refuseFaults("preview", [
    ...whyStale(record.profile, now),
    ...configFaults(config, record.profile, now.facts),
  ]);
  return previewChoice(place, choiceIn(config));
}

export function targetsOf({ frozen }: Preview): string[] {
  return frozen.files.map(({ path }) => join(frozen.workspace, path));
}

function requirePlace({ id, frozen }: Preview, where: Where): Place {
  const { workspace, harness } = frozen;
  if (workspaceAround(where.workspace ?? ".") !== workspace)
    refuse("preview", `${id} is for another workspace, ${quote(workspace)}`);
  if ((where.harness ?? harness) !== harness) refuse("preview", `${id} is for another host, ${harness}`);
  return { workspace, harness };
}

/** Returns the files that it changed. */
export async function applyPreview(id: string, where: Where): Promise<string[]> {
  const preview = approvedPreview(id);
  const place = requirePlace(preview, where);
  const { workspace, harness, files, profile_hash } = preview.frozen;
  const refuseStale = (reasons: readonly string[]): void =>
    refuseFaults(
      "preview",
      reasons.map((reason) => `STALE_PREVIEW: ${reason}; make a new preview`),
    );
  const changes = (): string[] => [
    ...(hashOfProfile(profileInForce(harness, workspace)) === profile_hash
      ? []
      : ["the profile has changed"]),
    ...changedSince(workspace, files).map((path) => `${path} has changed`),
  ];
  refuseStale(changes());
  const record = requireProfile(place);
  refuseStale(whyStale(record.profile, await survey(place, record)));
  const applied = await usePreview(id, (spend) =>
    writeFrozen(workspace, files, () => {
      // Again, since the probe took a while.
      refuseStale(changes());
      spend();
    }),
  );
  return applied.map((path) => join(workspace, path));
}

export interface Validation {
  valid: boolean;
  workspace: string;
  message: string;
  details: string[];
}

/** Asks the client what a new session would run, since a file can be outranked or ignored. */
export async function validate(
  where: Where,
  expected: { id?: string; config?: ExecutionConfig },
): Promise<Validation> {
  const { id, config } = expected;
  const preview = id === undefined ? undefined : storedPreview(id);
  const choices = [preview?.frozen.choice, config && choiceIn(config)].filter((it) => it !== undefined);
  if (choices.length === 0) refuse("preview", "give `preview_id`, `expected_config` or both");
  const place = preview ? requirePlace(preview, where) : await placeOf(where);
  const { harness, workspace } = place;
  const record = profileInForce(harness, workspace);
  const { observation, facts } = await survey(place, record);
  const inUse = observation?.inUse;
  if (inUse === undefined)
    return {
      valid: false,
      workspace,
      message: `${harness} does not say what it runs; check by hand`,
      details: [],
    };

  const differs = (what: string, actual = "none", wanted = actual): string[] =>
    actual === wanted ? [] : [`the ${what} is ${quote(actual)}, not ${quote(wanted)}`];
  const faults = new Set([
    ...choices.flatMap(({ model, effort }) => [
      ...differs("model", inUse.model, model),
      ...differs("effort", inUse.effort, effort),
    ]),
    ...(config && record ? configFaults(config, record.profile, facts) : []),
  ]);
  const valid = faults.size === 0;
  const runs = `A new ${harness} session here runs ${inUse.model} at ${inUse.effort ?? "its own"} effort`;
  const cause = valid ? [] : (observation?.ignoredSettings ?? []);
  return {
    valid,
    workspace,
    message: `${runs}, ${valid ? "as" : "which is not what was"} planned.`,
    details: [...faults].concat(cause),
  };
}
