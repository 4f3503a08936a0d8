import { loadAdapter } from "../harness/index.ts";
import { findProgram } from "../harness/launch/program.ts";
import { error, RosterError, warning } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";
import { type Diagnosis, diagnosis, type Situation } from "./check.ts";

interface Need {
  program: string;
  /** Who needs it, and for what. */
  use: string;
  isVital: boolean;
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
    ...adapters.flatMap(({ command, title }) =>
      command === null
        ? []
        : [{ program: command, use: `the roster has files for ${title}`, isVital: false }],
    ),
  ];
}

function isInstalled(program: string, env: NodeJS.ProcessEnv): boolean {
  try {
    return Boolean(findProgram(program, env, []));
  } catch (thrown) {
    if (thrown instanceof RosterError) return false;
    throw thrown;
  }
}

export async function programs(situation: Situation): Promise<Diagnosis[]> {
  return (await needs(situation))
    .filter(({ program }) => !isInstalled(program, situation.env))
    .map(({ program, use, isVital }) =>
      diagnosis(
        (isVital ? error : warning)("program", null, [], `${quote(program)} is not on the PATH, and ${use}`),
        `install ${quote(program)}, or add its folder to the PATH`,
      ),
    );
}
