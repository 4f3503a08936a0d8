// What a check is given, and what it returns.
import type { Untracked } from "../files/git.ts";
import { type Finding, located, type Problem } from "../roster/finding.ts";
import type { Settings } from "../roster/schema/settings.ts";
import type { Roster } from "../roster/types.ts";
import type { Host } from "./host-file.ts";

export interface Diagnosis extends Finding {
  /** What to do about it. */
  fix: string;
}

/** What `roster gen --check` found. */
export interface Outputs {
  findings: readonly Finding[];
  untracked: Untracked;
}

export interface Situation {
  /** Absent outside a project, and where it does not load. */
  project?: { root: string; roster: Roster; settings?: Settings; outputs(): Promise<Outputs> } | undefined;
  /** Absent on a machine that has deployed no roster. */
  host?: Host | undefined;
  env: NodeJS.ProcessEnv;
}

export type Check = (situation: Situation) => Diagnosis[] | Promise<Diagnosis[]>;

export function diagnosis(problem: Problem, fix: string, file: string | null = null): Diagnosis {
  return { ...located(problem, { file }), fix };
}

/** Other commands' findings say their fix after the cause and a semicolon. */
export function withOwnFix(finding: Finding): Diagnosis {
  const [, message, fix] = /^(.*?); (.*)$/s.exec(finding.message) ?? [];
  if (message !== undefined && fix !== undefined) return { ...finding, message, fix };
  return { ...finding, fix: "do as it says, then run `roster doctor` again" };
}
