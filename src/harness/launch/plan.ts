// What starting an agent's harness takes. Pure: `--dry-run` and a real launch share this plan.
import type { Output } from "../../files/plan.ts";
import { type Problem, refuse } from "../../roster/finding.ts";
import { agentNamed } from "../../roster/lookup.ts";
import type { HarnessId } from "../../roster/schema/harness.ts";
import type { SecretReference } from "../../roster/schema/secret.ts";
import { accountName } from "../../roster/team.ts";
import { memberName, quote } from "../../roster/text.ts";
import type { Roster } from "../../roster/types.ts";
import type { Launch, LaunchRequest } from "../adapter.ts";
import { loadAdapter } from "../index.ts";
import { reportLosses } from "../losses.ts";
import { headerVariable, secretsIn, serversOf } from "../parts/mcp.ts";
import type { Named } from "../parts/wiring.ts";

export interface LaunchChoices extends Omit<LaunchRequest, "inAccount"> {
  /** The name of this Unix account, when roster has wired its home. */
  account?: string | undefined;
  /** By default the agent's `harness`, or else the first of `harnesses`. */
  harness?: HarnessId | undefined;
  /** The harness's real program. By default its command, found on the `PATH`. */
  program?: string | undefined;
}

export interface LaunchPlan {
  agent: string;
  harness: HarnessId;
  command: string;
  args: string[];
  env: Record<string, string>;
  /** More variables, each read when the harness starts. */
  secrets: Record<string, SecretReference>;
  pasted: string[];
  answers?: Launch["answers"];
  runFolder: string;
  files: Output[];
  warnings: Problem[];
}

function secretsOf(roster: Roster, named: Named): Record<string, SecretReference> {
  const forServers = serversOf(roster, [named]).flatMap(([name, { env, headers }]) => [
    ...secretsIn(env).flatMap(([, secret]) => (secret.env === undefined ? [] : [[secret.env, secret]])),
    ...secretsIn(headers).map(([header, secret]) => [headerVariable(name, header, secret), secret]),
  ]);
  return { ...Object.fromEntries(forServers), ...named[1].secrets };
}

export function harnessFor(roster: Roster, mention: string, chosen: HarnessId | undefined): HarnessId {
  return (
    chosen ??
    agentNamed(roster, mention).harness ??
    roster.harnesses?.[0] ??
    refuse("harness", `${quote(memberName(mention))} has no harness; set its \`harness\`, or pass --harness`)
  );
}

export async function planLaunch(
  roster: Roster,
  mention: string,
  choices: LaunchChoices,
): Promise<LaunchPlan> {
  const [name, agent] = [memberName(mention), agentNamed(roster, mention)];
  const harness = harnessFor(roster, name, choices.harness);
  const adapter = await loadAdapter(harness);
  const command =
    choices.program ??
    adapter.command ??
    refuse("harness", `the ${harness} harness has no command of its own; name one with --program`);
  if (choices.resume && adapter.support.resume === "unsupported") {
    refuse(
      "harness",
      `roster knows no way to resume a conversation of ${harness}; pass its own flag after --`,
    );
  }
  const inAccount = harness === agent.harness && choices.account === accountName(name, agent);
  const {
    args,
    env,
    files,
    pasted = [],
    answers,
    losses,
  } = adapter.launch(roster, name, { ...choices, inAccount });
  return {
    agent: name,
    harness,
    command,
    args,
    env: { ...env, ROSTER_AGENT: name },
    secrets: secretsOf(roster, [name, agent]),
    pasted,
    answers: inAccount ? answers : undefined,
    runFolder: choices.runFolder,
    files,
    warnings: reportLosses(adapter, losses),
  };
}
