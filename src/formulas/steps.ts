// Turns the steps of one file into a flat list, and judges each by itself.
import { posix } from "node:path";
import { type StepInput, unsupportedStepKeys } from "../roster/schema/formula.ts";
import { isBlank, quote } from "../roster/text.ts";
import { readDuration } from "./duration.ts";
import { type Report, reporter } from "./faults.ts";
import { descriptionPath } from "./named-files.ts";
import type { Check, Fault, Origin, ReadNamed, Step } from "./types.ts";
import { isCondition, placeholdersIn } from "./variables.ts";

export interface Reading {
  faults: Fault[];
  /** Absent when a file is only being shown, and then nothing that it names is opened. */
  read?: ReadNamed | undefined;
}

/** A step with its children, both as it would be written again and as a list. */
export interface Branch {
  written: StepInput;
  steps: Step[];
}

export const runTargetKey = "gc.run_target";

const checkTimeoutMs = 300_000;
/** In Gas City these make a step a scope or a part of one, which runs by rules that we do not have. */
const scopeKeys = ["gc.kind", "gc.scope_ref", "gc.scope_role", "gc.scope_name"];

function describe(step: StepInput, origin: Origin, { read }: Reading, report: Report): StepInput {
  const { description_file: named, ...rest } = step;
  if (named === undefined || read === undefined) return step;
  const found = read(origin.layer, descriptionPath(origin.file, named)) ?? { fault: "does not exist" };
  if ("text" in found) return { ...rest, description: found.text };
  report(["description_file"], `${quote(named)} ${found.fault}`);
  return rest;
}

function checkOf(step: StepInput, { layer }: Origin, { read }: Reading, report: Report): Check | undefined {
  const key = step.check === undefined ? "ralph" : "check";
  const written = step[key]?.check;
  if (written === undefined) {
    if (step.timeout !== undefined) report(["timeout"], "`timeout` limits a `check`, and this step has none");
    return undefined;
  }
  const timeoutMs =
    readDuration(written.timeout, [key, "check", "timeout"], report) ??
    readDuration(step.timeout, ["timeout"], report) ??
    checkTimeoutMs;
  const path = posix.normalize(written.path);
  const complain = (fault: string, severity?: Fault["severity"]): void =>
    report([key, "check", "path"], `the check ${quote(written.path)} ${fault}`, severity);
  if (isBlank(written.path)) complain("names no script");
  else if (placeholdersIn(path).length > 0)
    complain("has a placeholder, but no command is built from a variable; the script gets ROSTER_VAR_<name>");
  else if (read !== undefined && !posix.isAbsolute(path)) {
    const found = read(layer, path);
    if (found === undefined)
      complain("is not here, so it must be in the agent's working directory", "warning");
    else if ("fault" in found) complain(found.fault);
    else if (!found.executable) complain("is not executable; run `chmod +x` on it");
    else return { path, layer, timeoutMs };
  }
  return { path, timeoutMs };
}

function unsupportedIn(step: StepInput): string[] {
  return [
    ...unsupportedStepKeys.filter((key) => step[key] !== undefined).map(quote),
    ...scopeKeys.filter((key) => step.metadata?.[key] !== undefined).map(quote),
    ...(["check", "ralph", "retry"] as const)
      .filter((key) => step.children?.length && step[key] !== undefined)
      .map((key) => `${quote(key)} with \`children\``),
  ];
}

function judge(step: StepInput, report: Report): void {
  const { id, title, condition, assignee, metadata } = step;
  if (!/^[^\s\p{Cc}]{1,100}$/u.test(id)) report(["id"], "a step's id is one word of at most 100 characters");
  if (isBlank(title ?? "") && step.expand === undefined && step.loop === undefined)
    report(["title"], `the step ${quote(id)} needs a \`title\``);
  if (condition !== undefined && !isCondition(condition))
    report(
      ["condition"],
      "a condition is `{{name}}`, `!{{name}}`, `{{name}} == value` or `{{name}} != value`",
    );
  const [first, second] = (["check", "ralph", "retry"] as const).filter((key) => step[key] !== undefined);
  if (first !== undefined && second !== undefined)
    report([second], `the step ${quote(id)} has both ${quote(first)} and ${quote(second)}; keep one`);
  if (assignee !== undefined && metadata?.[runTargetKey] !== undefined)
    report(["assignee"], `the step ${quote(id)} has both \`assignee\` and ${quote(runTargetKey)}; keep one`);
}

export function readStep(input: StepInput, origin: Origin, reading: Reading, parent?: Step): Branch {
  const report = reporter(reading.faults, "formula", origin);
  judge(input, report);
  const written = describe(input, origin, reading, report);
  const { [runTargetKey]: runTarget, ...metadata } = written.metadata ?? {};
  const step: Step = {
    id: written.id,
    title: written.title ?? "",
    description: written.description,
    notes: written.notes,
    type: written.type,
    priority: written.priority ?? parent?.priority,
    tags: written.tags ?? [],
    metadata,
    assignee: written.assignee ?? runTarget ?? parent?.assignee,
    needs: [...new Set([...(written.needs ?? []), ...(written.depends_on ?? [])])],
    condition: written.condition,
    parent: parent?.id,
    attempts: (written.check ?? written.ralph ?? written.retry)?.max_attempts ?? 1,
    softFail: written.retry?.on_exhausted === "soft_fail",
    check: checkOf(written, origin, reading, report),
    unsupported: unsupportedIn(written),
    origin,
  };
  const children = (written.children ?? []).map((child, at) =>
    readStep(child, { ...origin, path: [...origin.path, "children", at] }, reading, step),
  );
  return {
    written: children.length > 0 ? { ...written, children: children.map((it) => it.written) } : written,
    steps: [step, ...children.flatMap(({ steps }) => steps)],
  };
}
