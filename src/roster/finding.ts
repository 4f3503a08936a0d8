import { redact } from "./secret-text.ts";
import { quote } from "./text.ts";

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

/** An error that names a field and never its value, or none when there is no `fault`. */
export function fieldError(
  rule: string,
  agent: string | null,
  path: Path,
  fault: string | undefined,
): Problem[] {
  if (fault === undefined) return [];
  const owner = agent === null ? "" : ` of ${quote(agent)}`;
  return [error(rule, agent, path, `${quote(formatPath(path.map(redactKey)))}${owner} ${fault}`)];
}

function redactKey(key: string | number): string | number {
  return typeof key === "string" ? redact(key) : key;
}

/** A parser quotes the string or the long word at which it stopped, which may be any secret or a line of one. */
const quotedByParser = /(?<=but found |Unexpected )"(?:\\"|['`]|[\w+/=]{20}).*/s;

export function withoutSecrets(problem: Problem): Problem {
  const { rule, agent, path, message } = problem;
  return {
    ...problem,
    agent: agent === null ? null : redact(agent),
    path: path.map(redactKey),
    message: redact(rule === "syntax" ? message.replace(quotedByParser, "text") : message),
  };
}

/** Every finding is made here, so none holds a secret. */
export function located(problem: Problem, where: Partial<Location> = {}): Finding {
  return {
    ...withoutSecrets(problem),
    file: where.file ?? null,
    line: where.line ?? null,
    column: where.column ?? null,
  };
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
