// Judges all formulas and orders together. The project's definitions never see the user's.
import { quote } from "../roster/text.ts";
import type { Roster } from "../roster/types.ts";
import { reporter } from "./faults.ts";
import { checkHandoffs } from "./handoffs.ts";
import { checkOrder, readOrder } from "./order.ts";
import { formulaResolver } from "./resolve.ts";
import type { Reading } from "./steps.ts";
import type { Definition, Fault, Formula, Order, ReadNamed, Workflows } from "./types.ts";

/** By name. A later layer wins, and two files of one layer are a mistake. */
function winners(
  definitions: readonly Definition[],
  folder: string,
  faults: Fault[],
): Map<string, Definition> {
  const byName = new Map<string, Definition>();
  for (const definition of definitions.filter(({ file }) => file.startsWith(`${folder}/`))) {
    const { name, layer } = definition;
    const report = reporter(faults, "name", definition);
    const rival = byName.get(name);
    if (!/^[A-Za-z0-9][\w.-]{0,99}$/.test(name))
      report([], `${quote(name)} cannot be a name; use up to 100 letters, digits, \`.\`, \`_\` and \`-\``);
    else if (rival?.layer === layer)
      report([], `the name ${quote(name)} is repeated: ${rival.file} has it too; rename or remove one`);
    else byName.set(name, definition);
  }
  return byName;
}

function ofProject<T>(
  all: ReadonlyMap<string, T>,
  definitions: ReadonlyMap<string, Definition>,
): Map<string, T> {
  return new Map([...all].filter(([name]) => definitions.get(name)?.layer === "project"));
}

function isSound(faults: readonly Fault[], places: readonly Pick<Fault, "layer" | "file">[]): boolean {
  const isAmong = (fault: Fault): boolean =>
    places.some((it) => it.layer === fault.layer && it.file === fault.file);
  return !faults.some((fault) => fault.severity === "error" && isAmong(fault));
}

/**
 * `definitions` has the user's first. The result holds only what is free of errors.
 * With no roster, nothing is said about who may do what.
 */
export function judgeWorkflows(
  definitions: readonly Definition[],
  roster: Roster | undefined,
  read?: ReadNamed,
): Workflows & { faults: Fault[] } {
  const faults: Fault[] = [];
  const reading: Reading = { faults, read };
  const named = winners(definitions, "formulas", faults);
  const projectNamed = ofProject(named, named);
  const resolve = formulaResolver(({ layer }) => (layer === "project" ? projectNamed : named), reading);
  const resolved = new Map([...named].map(([name, definition]) => [name, resolve(definition)]));
  const all = [...resolved.values()].filter((formula) => formula !== undefined);
  if (roster !== undefined) {
    for (const formula of all) if (formula.unsupported.length === 0) checkHandoffs(formula, roster, faults);
  }
  // A parent that no agent can own may still have a child that replaces the step at fault.
  const broken = faults.filter(({ rule }) => rule !== "hand-off");
  const formulas = new Map<string, Formula>();
  for (const formula of all) {
    if (isSound(broken, [formula, ...formula.steps.map(({ origin }) => origin)]))
      formulas.set(formula.name, formula);
  }

  const usable = new Map([...named.keys()].map((name) => [name, formulas.get(name)]));
  const orders = new Map<string, Order>();
  for (const [name, definition] of winners(definitions, "orders", faults)) {
    const order = readOrder(definition, reading);
    if (order === undefined) continue;
    const visible = order.layer === "project" ? ofProject(usable, named) : usable;
    if (roster !== undefined) checkOrder(order, roster, visible, faults);
    if (isSound(faults, [order])) orders.set(name, order);
  }
  // A fault of a parent is found again in each formula that extends it.
  const distinct = new Map(faults.map((fault) => [JSON.stringify(fault), fault]));
  return { formulas, orders, faults: [...distinct.values()] };
}
