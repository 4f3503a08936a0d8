import { resolve } from "node:path";
import { loadAdapter } from "../harness/index.ts";
import { commandOf, isInstalled } from "../harness/launch/program.ts";
import { error, warning } from "../roster/finding.ts";
import { quote, sortedEntries } from "../roster/text.ts";
import { type Diagnosis, diagnosis, type Situation } from "./check.ts";

interface Need {
  program: string;
  /** Who needs it, and for what. */
  use: string;
  isVital: boolean;
}

/** What `roster up` would start on this machine. */
async function runtimeNeeds({ root, roster, settings }: NonNullable<Situation["project"]>): Promise<Need[]> {
  const { notify, sessionProvider, sessionScript } = settings ?? roster;
  const notifier = notify?.command?.[0];
  const users = new Map<string, string[]>();
  for (const [name, agent] of sortedEntries(roster.agents)) {
    const program =
      commandOf(agent, root)[0] ?? (agent.harness && (await loadAdapter(agent.harness)).command);
    if (program) users.set(program, [...(users.get(program) ?? []), name]);
  }
  const who = ([first = "", ...others]: string[]): string =>
    others.length === 0 ? quote(first) : `${quote(first)} and ${others.length} more`;
  const uses: [string | undefined, string][] = [
    ...[...users].map(([program, names]): [string, string] => [
      program,
      `${who(names)} cannot start here without it`,
    ]),
    [notifier?.includes("/") ? resolve(root, notifier) : notifier, "`notify.command` runs it"],
    sessionScript === undefined
      ? [sessionProvider === "tmux" ? "tmux" : undefined, "`sessionProvider` names it"]
      : [resolve(root, sessionScript), "`sessionScript` names it"],
  ];
  return uses.flatMap(([program, use]) => (program === undefined ? [] : [{ program, use, isVital: false }]));
}

async function needs({ project, host }: Situation): Promise<Need[]> {
  const nix = {
    program: "nix",
    use: "deploying and `roster check --nix` need it",
    isVital: host !== undefined,
  };
  if (project === undefined) return host === undefined ? [] : [nix];
  const { spawnGate, harnesses = [] } = project.roster;
  const adapters = await Promise.all([...new Set(harnesses)].map(loadAdapter));
  return [
    nix,
    { program: "git", use: "`roster diff` needs it", isVital: false },
    ...(spawnGate ? ["bash", "jq"] : []).map((program) => ({
      program,
      use: "the spawn gate denies every spawn without it",
      isVital: true,
    })),
    // On a host, each account has programs of its own.
    ...(host === undefined ? await runtimeNeeds(project) : []),
    ...adapters.flatMap(({ command, title }) =>
      command === null
        ? []
        : [{ program: command, use: `the roster has files for ${title}`, isVital: false }],
    ),
  ];
}

function missing({ program, use, isVital }: Need): Diagnosis {
  const [fault, fix] = program.includes("/")
    ? ["is not a program", "put it there, and make it executable"]
    : ["is not on the PATH", `install ${quote(program)}, or add its folder to the PATH`];
  return diagnosis(
    (isVital ? error : warning)("program", null, [], `${quote(program)} ${fault}, and ${use}`),
    fix,
  );
}

export async function programs(situation: Situation): Promise<Diagnosis[]> {
  const all = await needs(situation);
  return all
    .filter(({ program }, at) => all.findIndex((need) => need.program === program) === at)
    .filter(({ program }) => !isInstalled(program, situation.env))
    .map(missing);
}
