// What starting an agent's harness takes. Pure: `--dry-run` and a real launch share this plan.

import type { Output } from "../../files/plan.ts";
import { type Problem, refuse } from "../../roster/finding.ts";
import { renderFragments } from "../../roster/fragments.ts";
import type { HarnessId } from "../../roster/harness-ids.ts";
import { agentNamed } from "../../roster/lookup.ts";
import type { SecretReference } from "../../roster/schema/secret.ts";
import { accountName } from "../../roster/team.ts";
import { memberName, quote } from "../../roster/text.ts";
import type { Agent, Roster } from "../../roster/types.ts";
import type { Launch, LaunchRequest } from "../adapter.ts";
import { loadAdapter } from "../index.ts";
import { lossIf, reportLosses } from "../losses.ts";
import type { Briefed } from "../parts/agent-file.ts";
import { type OwnCommand, withGrantServers } from "../parts/grants.ts";
import { hookWarnings } from "../parts/hooks.ts";
import { headerVariable, secretsIn, serversOf } from "../parts/mcp.ts";
import type { Named } from "../parts/wiring.ts";
import { chooseSession, type Surroundings } from "../session/choose.ts";
import type { Session } from "../session/session.ts";
import { commandOf } from "./program.ts";
import { joinTeam } from "./team.ts";

export interface LaunchChoices
  extends Omit<LaunchRequest, "inAccount" | "session" | "unattended">,
    Surroundings {
  /** By default, `roster` on the `PATH`. */
  own?: OwnCommand | undefined;
  /** The name of this Unix account, when roster has wired its home. */
  account?: string | undefined;
  /** By default the agent's `harness`, or else the first of `harnesses`. */
  harness?: HarnessId | undefined;
  /** The harness's real program. By default its command, found on the `PATH`. */
  program?: string | undefined;
  /** The project's folder, in which the agent's `command` may name files. */
  root?: string | undefined;
  /** Where the harness will start. */
  cwd?: string | undefined;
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

function secretsOf(roster: Roster, named: Named, { route }: Session): Record<string, SecretReference> {
  const forServers = serversOf(roster, [named]).flatMap(([name, { env, headers }]) => [
    ...secretsIn(env).flatMap(([, secret]) => (secret.env === undefined ? [] : [[secret.env, secret]])),
    ...secretsIn(headers).map(([header, secret]) => [headerVariable(name, header, secret), secret]),
  ]);
  const key = route?.key && { [route.variable]: route.key };
  return { ...Object.fromEntries(forServers), ...key, ...named[1].secrets };
}

/** Codex gives a server only the variables that it names, and a tool may need the agent's secrets. */
function serving(
  { own }: LaunchChoices,
  harness: HarnessId,
  { secrets = {} }: Agent,
): OwnCommand | undefined {
  if (own === undefined || harness !== "codex") return own;
  const named = Object.keys(secrets).map((env) => [env, { env }]);
  return { ...own, env: { ...own.env, ...Object.fromEntries(named) } };
}

const unbriefed = "its fragments and its team's briefing cannot be passed at launch";

/** The others take a role only from their own files. */
function takesBriefing(harness: HarnessId, inAccount: boolean): boolean {
  return harness === "hermes" ? !inAccount : !["antigravity", "cursor", "zcode"].includes(harness);
}

function takesServers(harness: HarnessId, inAccount: boolean): boolean {
  return harness === "dsh" ? !inAccount : ["claude-code", "codex", "opencode", "pi"].includes(harness);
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
  const [ownProgram, ...ownArgs] =
    harness === "generic" && !choices.program ? commandOf(agent, choices.root ?? ".") : [];
  const command =
    choices.program ??
    adapter.command ??
    ownProgram ??
    refuse(
      "harness",
      `the ${harness} harness has no command of its own; set the agent's \`command\`, or name one with --program`,
    );
  if (choices.resume && adapter.support.resume === "unsupported") {
    refuse(
      "harness",
      `roster knows no way to resume a conversation of ${harness}; pass its own flag after --`,
    );
  }
  const inAccount = harness === agent.harness && choices.account === accountName(name, agent);
  const { session, ...chosen } = await chooseSession(roster, name, adapter, choices);
  const team = joinTeam(roster, [name, agent], {
    ...choices,
    takesServers: takesServers(harness, inAccount),
  });
  const run = {
    harness,
    session: (team && choices.env.ROSTER_SESSION) ?? "",
    workingDirectory: choices.cwd ?? ".",
  };
  const briefing = [...(await renderFragments(roster, name, run)), ...(team ? [team.briefing] : [])];
  const served = withGrantServers(chosen.roster, serving(choices, harness, agent), team?.member);
  const briefed: Briefed = { ...agentNamed(served, name), briefing };
  const launched = { ...served, agents: { ...served.agents, [name]: briefed } };
  // Given no key, a harness would send one that is meant for another provider.
  const noKey = session.route && !session.route.key && { [session.route.variable]: "none" };
  const {
    args,
    env,
    files,
    pasted = [],
    answers,
    losses,
  } = adapter.launch(launched, name, { ...choices, ...team?.request, inAccount, session });
  return {
    agent: name,
    harness,
    command,
    args: [...ownArgs, ...args],
    env: { ...env, ...noKey, ROSTER_AGENT: name },
    secrets: secretsOf(roster, [name, agent], session),
    pasted,
    answers: inAccount ? answers : undefined,
    runFolder: choices.runFolder,
    files,
    warnings: [
      ...reportLosses(adapter, [
        ...chosen.losses,
        ...losses,
        ...(team?.losses ?? []),
        ...lossIf(briefing.length > 0 && !takesBriefing(harness, inAccount), name, "role", unbriefed),
      ]),
      ...hookWarnings(harness, choices.hooks),
    ],
  };
}
