export type Path = readonly (string | number)[];

/** What a rule says about a roster. `modules/lib` returns the same values. */
export interface Problem {
  rule: string;
  severity: "error" | "warning";
  agent: string | null;
  /** Keys and indexes from the agent, or from the roster when `agent` is null. */
  path: Path;
  message: string;
}

export interface Location {
  /** Relative to the project. */
  file: string | null;
  line: number | null;
  column: number | null;
}

export interface Finding extends Problem, Location {}

export function error(rule: string, agent: string | null, path: Path, message: string): Problem {
  return { rule, severity: "error", agent, path, message };
}

export function warning(rule: string, agent: string | null, path: Path, message: string): Problem {
  return { rule, severity: "warning", agent, path, message };
}

export function located(problem: Problem, where: Partial<Location> = {}): Finding {
  return { ...problem, file: where.file ?? null, line: where.line ?? null, column: where.column ?? null };
}

/** An error about a file or the whole project rather than about one agent. */
export function failure(rule: string, message: string, where: Partial<Location> = {}): Finding {
  return located(error(rule, null, [], message), where);
}

export function hasErrors(problems: readonly Problem[]): boolean {
  return problems.some((problem) => problem.severity === "error");
}

/** A mistake that the user can fix. The command line shows its findings and no stack trace. */
export class RosterError extends Error {
  override readonly name = "RosterError";
  readonly findings: readonly Finding[];

  constructor(findings: readonly Finding[]) {
    super(findings.map(({ file, message }) => (file === null ? message : `${file}: ${message}`)).join("\n"));
    this.findings = findings;
  }
}

export function refuse(rule: string, message: string, where: Partial<Location> = {}): never {
  throw new RosterError([failure(rule, message, where)]);
}

/** `["context", "workingDirectory"]` as a person would write it. */
export function formatPath(path: Path): string {
  return path.map((key, at) => (typeof key === "number" ? `[${key}]` : at === 0 ? key : `.${key}`)).join("");
}
