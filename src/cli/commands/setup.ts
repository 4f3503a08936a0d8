import { resolve } from "node:path";
import { observe } from "../../harness/probe/index.ts";
import { previewChoice } from "../../project/routing/previews.ts";
import { setupStatus } from "../../project/routing/profiles.ts";
import { setUp } from "../../project/routing/setup.ts";
import { configuredHarness, installedHarnesses, type Place, placeOf } from "../../project/routing/survey.ts";
import { refuse } from "../../roster/finding.ts";
import { type HarnessId, harnessIds } from "../../roster/harness-ids.ts";
import { tierNames } from "../../roster/tiers.ts";
import { amended, answersIn } from "../../routing/answers.ts";
import { bindingOf } from "../../routing/profile.ts";
import { profileInForce, removeProfile, storedProfile, toolCaveat } from "../../routing/profile-store.ts";
import type { Profile, Scope } from "../../routing/schema/profile.ts";
import { workspaceAround } from "../../routing/workspace.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { checkCompanion } from "../companion.ts";
import { applyAndValidate } from "../preview-apply.ts";
import {
  type ApprovalOptions,
  howToApprove,
  refuseInAgentSession,
  seekApproval,
} from "../preview-approval.ts";
import { pick, questionnaire } from "../questionnaire.ts";
import { type AnswerFlags, answersFrom, usageFault } from "../setup-flags.ts";
import { note, printJson, printLines } from "../terminal.ts";

interface Options extends CommonOptions, AnswerFlags, ApprovalOptions {
  harness?: HarnessId;
  scope?: Scope;
  program?: string;
  apply?: boolean;
  check?: boolean;
  reset?: boolean;
}

async function check(options: Options): Promise<ExitCode> {
  const place = await placeOf(options);
  const { harness, workspace } = place;
  const record = options.scope
    ? storedProfile(harness, options.scope, workspace)
    : profileInForce(harness, workspace);
  const [status, companion] = await Promise.all([setupStatus(place, record), checkCompanion(options)]);
  const ok = status.configured && !status.stale && companion.state === "ready";
  const standing = !status.configured ? "missing; run `roster setup`" : status.stale ? "stale" : status.scope;
  if (options.json)
    printJson({ ok, ...status, saved_by: record?.saved_by ?? null, companion_status: companion.state });
  else
    printLines([
      `Profile for ${harness}: ${standing}`,
      ...status.stale_reasons,
      ...toolCaveat(record),
      `Companion: ${companion.state}`,
    ]);
  for (const reason of companion.reasons) note(reason);
  return ok ? 0 : 1;
}

async function reset({ scope = "project", ...options }: Options): Promise<ExitCode> {
  refuseInAgentSession("roster setup --reset");
  const { harness, workspace } = await placeOf(options);
  const cleared = removeProfile(harness, scope, workspace);
  if (options.json) printJson({ ok: true, cleared, host_id: harness, scope });
  else printLines([`${cleared ? "Deleted the" : "There was no"} ${scope} profile for ${harness}.`]);
  return 0;
}

async function askForPlace(options: Options): Promise<Place> {
  const workspace = workspaceAround(options.workspace ?? ".");
  if (options.harness !== undefined) return { harness: options.harness, workspace };
  const installed = await installedHarnesses();
  const offered = configuredHarness(workspace) ?? installed[0] ?? "generic";
  const question = `Which harness? (installed: ${installed.join(", ") || "none"})`;
  return { harness: (await pick(question, offered, harnessIds)) as HarnessId, workspace };
}

function summary(profile: Profile): string[] {
  const lines = tierNames.map((tier) => {
    const { model, effort } = bindingOf(profile, tier);
    return `  ${tier.padEnd(8)}  ${model}, effort ${effort?.value ?? effort?.policy ?? "by the task"}`;
  });
  return [
    `Saved the ${profile.host.id} profile for ${profile.scope.workspace ?? "every workspace"}.`,
    ...lines,
  ];
}

/** Routing with one model needs the harness to be on it. Returns what is still to be done. */
async function switchTo(model: string, place: Place, options: Options, isAsking: boolean): Promise<string[]> {
  const remedy = `${place.harness} does not start on ${model} here, so \`roster route\` will answer NEED_INPUT`;
  if (!options.apply && !isAsking) return [`${remedy}; \`roster setup --apply\` switches it`];
  const preview = await previewChoice(place, { model });
  const answer = await seekApproval(preview, options);
  if (answer !== "approved") return [remedy, ...(answer === "unanswered" ? [howToApprove(preview)] : [])];
  const { valid, message, details } = await applyAndValidate(preview.id, options);
  if (valid) note(message);
  return valid ? [] : [message, ...details];
}

async function configure(options: Options): Promise<ExitCode> {
  refuseInAgentSession("roster setup");
  const given = answersFrom(options);
  const isAnswered = options.yes || options.apply || Object.values(given).some((it) => it !== undefined);
  const isAsking = !isAnswered && !options.json && process.stdin.isTTY === true && process.stderr.isTTY;
  const place = await (isAsking ? askForPlace(options) : placeOf(options));
  const { harness, workspace } = place;
  const record = options.scope
    ? storedProfile(harness, options.scope, workspace)
    : profileInForce(harness, workspace);
  const scope = options.scope ?? record?.profile.scope.type ?? "project";
  const program = options.program?.includes("/")
    ? resolve(options.program)
    : (options.program ?? record?.program);
  const observation = await observe(harness, workspace, program);

  const inUse = observation?.inUse?.model;
  const earlier = record ? answersIn(record) : { model: inUse };
  const answers = isAsking ? await questionnaire(observation, earlier) : amended(earlier, given);
  if (!(isAsking || isAnswered) || (answers.model ?? answers.tiers) === undefined) {
    const keep = earlier.model || earlier.tiers ? `, or --yes to keep ${earlier.model ?? "the tiers"}` : "";
    const offer = observation?.models
      ? `. The models are ${observation.models.map(({ id }) => id).join(", ")}`
      : "";
    refuse("profile", `pass --model, or all of --routine, --standard, --high and --review${keep}${offer}`);
  }
  if (answers.tiers === undefined && options.effort?.some((it) => /^(routine|high)=/.test(it)))
    refuse("profile", "one model has no tiers; pass --effort LEVEL, or --effort review=LEVEL");
  const profile = await setUp(place, { scope, program, observation, answers });
  if (!options.json) printLines(summary(profile));

  const isElsewhere =
    answers.model !== undefined && observation?.models !== undefined && answers.model !== inUse;
  const remaining = isElsewhere ? await switchTo(answers.model ?? "", place, options, isAsking) : [];
  const ok = remaining.length === 0 || !options.apply;
  if (options.json) printJson({ ok, profile, remaining });
  else for (const line of remaining) note(line);
  return ok ? 0 : 1;
}

export async function run(options: Options): Promise<number> {
  const fault = usageFault(options);
  if (fault === undefined) return (options.check ? check : options.reset ? reset : configure)(options);
  note(`error: ${fault}`);
  return 2;
}
