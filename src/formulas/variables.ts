// Variables are text for people and agents to read. No command is ever built from one.
import { failure, RosterError } from "../roster/finding.ts";
import type { Variable } from "../roster/schema/formula.ts";
import { suggester } from "../roster/suggest.ts";
import { quote } from "../roster/text.ts";
import type { Report } from "./faults.ts";
import type { Formula } from "./types.ts";

export type Values = ReadonlyMap<string, string>;

const placeholder = /\{\{([A-Za-z_]\w*)\}\}/g;
const conditionForm = /^(?:(!?)\{\{([A-Za-z_]\w*)\}\}|\{\{([A-Za-z_]\w*)\}\}\s*([=!]=)\s*(.+))$/;
/** Well inside what one environment variable can hold. */
const mostValueBytes = 32_768;

/** What slinging a formula onto a task supplies. */
export const taskVariables = ["issue", "convoy_id"];

export function placeholdersIn(text: string | undefined): string[] {
  return Array.from(text?.matchAll(placeholder) ?? [], ([, name = ""]) => name);
}

/** One pass, so a value that looks like a placeholder stays as it is. So does a placeholder with no value. */
export function substitute(text: string, values: Values): string {
  return text.replace(placeholder, (whole, name: string) => values.get(name) ?? whole);
}

export function isCondition(text: string): boolean {
  return conditionForm.test(text.trim());
}

export function holds(condition: string, values: Values): boolean {
  const [, not, lone, compared = "", operator, literal = ""] = conditionForm.exec(condition.trim()) ?? [];
  if (lone !== undefined) return /^(|false|0|no|off)$/i.test(values.get(lone) ?? "") === (not === "!");
  const isEqual = (values.get(compared) ?? "") === literal.replace(/^(["'])(.*)\1$/, "$2");
  return isEqual === (operator === "==");
}

/** Go's patterns set their flags at the start. */
function patternOf(pattern: string): RegExp | undefined {
  const [prefix = "", flags] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  try {
    return new RegExp(pattern.slice(prefix.length), flags);
  } catch {
    return undefined;
  }
}

function valueFault({ enum: choices, pattern }: Variable, value: string): string | undefined {
  if (Buffer.byteLength(value) > mostValueBytes) return `is over ${mostValueBytes} bytes`;
  if (value.includes("\0")) return "contains a NUL character";
  if (choices?.length && !choices.includes(value)) return `must be one of ${choices.map(quote).join(", ")}`;
  if (pattern !== undefined && patternOf(pattern)?.test(value) === false)
    return `must match ${quote(pattern)}`;
  return undefined;
}

export function variableOf(written: string | Variable): Variable {
  return typeof written === "string" ? { default: written } : written;
}

/** `report` starts at the table of variables. */
export function checkVariable(name: string, variable: Variable, report: Report): void {
  if (!/^[A-Za-z_]\w*$/.test(name))
    report([name], `${quote(name)} cannot name a variable; use letters, digits and \`_\``);
  if (variable.required && variable.default !== undefined)
    report([name], `${quote(name)} is required and has a default; keep one of the two`);
  if (variable.pattern !== undefined && patternOf(variable.pattern) === undefined)
    report([name, "pattern"], `the pattern of ${quote(name)} is not a regular expression`);
  const fault = variable.default ? valueFault(variable, variable.default) : undefined;
  if (fault !== undefined) report([name, "default"], `the default of ${quote(name)} ${fault}`);
}

/** Those that are declared, and those that are only used. */
function variableNames({ vars, steps, written }: Formula): string[] {
  const texts = steps.flatMap(({ title, description, notes, assignee, condition, metadata }) => [
    ...[title, description, notes, assignee, condition],
    ...Object.values(metadata),
  ]);
  return [...new Set([...Object.keys(vars), ...[written.description, ...texts].flatMap(placeholdersIn)])];
}

/** The given values over the defaults. Refuses with everything that is wrong with them. */
export function bindValues(formula: Formula, given: Readonly<Record<string, string>>): Values {
  const names = variableNames(formula);
  const declared = new Map(Object.entries(formula.vars));
  const values = new Map(Object.entries(given));
  const faults: string[] = [];
  const subject = (name: string): string => `the variable ${quote(name)} of ${quote(formula.name)}`;
  for (const [name, value] of values) {
    const fault = valueFault(declared.get(name) ?? {}, value);
    if (fault !== undefined) faults.push(`${subject(name)} ${fault}`);
    if (!names.includes(name) && !taskVariables.includes(name))
      faults.push(`${quote(formula.name)} has no variable ${quote(name)}; ${suggester(names)(name)}`);
  }
  for (const [name, variable] of declared) {
    if (values.has(name)) continue;
    if (variable.default !== undefined) values.set(name, variable.default);
    else if (variable.required) faults.push(`${subject(name)} is required; ${howToGive(name)}`);
  }
  if (faults.length > 0) throw new RosterError(faults.map((message) => failure("variable", message)));
  return values;
}

export function howToGive(name: string): string {
  return taskVariables.includes(name)
    ? "sling the formula onto a task with --on"
    : `give it a value, with --var ${name}=... or in \`vars\``;
}

export function valuesAsEnvironment(values: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`ROSTER_VAR_${name}`, value]));
}
