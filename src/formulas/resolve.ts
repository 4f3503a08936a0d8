// Reads formulas and applies `extends`.
import { type FormulaInput, formulaSchema, unsupportedFormulaKeys } from "../roster/schema/formula.ts";
import { suggester } from "../roster/suggest.ts";
import { quote } from "../roster/text.ts";
import { readDuration } from "./duration.ts";
import { reporter, shaped } from "./faults.ts";
import { checkGraph } from "./graph.ts";
import { type Branch, type Reading, readStep } from "./steps.ts";
import type { Definition, Formula } from "./types.ts";
import { checkVariable, variableOf } from "./variables.ts";

/** A molecule is created in one transaction, which holds up every other writer. */
const mostSteps = 1000;
const longestChain = 50;

interface Merged {
  top: FormulaInput;
  branches: Branch[];
}

function readOwn(definition: Definition, reading: Reading): Merged | undefined {
  const written = shaped(formulaSchema, definition, reading.faults);
  if (written === undefined) return undefined;
  const { layer, file } = definition;
  const { steps = [], ...top } = written;
  if (Object.keys(written).length === 0)
    reporter(
      reading.faults,
      "formula",
      definition,
    )([], "this formula is empty; give it `steps` or a `description`");
  readDuration(top.wisp_ttl, ["wisp_ttl"], reporter(reading.faults, "formula", definition));
  const reportVariable = reporter(reading.faults, "formula", { layer, file, path: ["vars"] });
  for (const [name, variable] of Object.entries(top.vars ?? {}))
    checkVariable(name, variableOf(variable), reportVariable);
  return {
    top,
    branches: steps.map((step, at) => readStep(step, { layer, file, path: ["steps", at] }, reading)),
  };
}

/** A step replaces the one with its id whole, in place. Only once, so that an id that is repeated still shows. */
function over(base: Merged, own: Merged): Merged {
  const added = [...own.branches];
  const kept = base.branches.map((branch) => {
    const at = added.findIndex(({ written }) => written.id === branch.written.id);
    return at < 0 ? branch : (added.splice(at, 1)[0] ?? branch);
  });
  const { extends: _, ...top } = { ...base.top, ...own.top };
  if (base.top.vars !== undefined) top.vars = { ...base.top.vars, ...own.top.vars };
  if (base.top.pour) top.pour = true;
  return { top, branches: [...kept, ...added] };
}

/** Among parents the first wins, but for a step that both have. */
function beside(first: Merged, second: Merged): Merged {
  return { top: over(second, first).top, branches: over(first, second).branches };
}

function formulaOf({ name, layer, file }: Definition, { top, branches }: Merged): Formula {
  const steps = branches.flatMap((branch) => branch.steps);
  const unsupported = [
    ...((top.type ?? "workflow") === "workflow" ? [] : [quote(`type = "${top.type}"`)]),
    ...unsupportedFormulaKeys.filter((key) => top[key] !== undefined).map(quote),
    ...steps.flatMap((step) => step.unsupported.map((what) => `${what} (step ${quote(step.id)})`)),
  ];
  const vars = Object.fromEntries(Object.entries(top.vars ?? {}).map(([key, it]) => [key, variableOf(it)]));
  const written = { ...top, formula: name, steps: branches.map((branch) => branch.written) };
  return { name, layer, file, written, vars, steps, unsupported };
}

export function unsupportedMessage({ name, unsupported }: Formula): string {
  return `${quote(name)} cannot be used, because roster does not run ${unsupported.join(", ")}`;
}

/**
 * Returns a function that gives a definition's formula, or undefined when it or a parent cannot be read.
 * `parentsFor` gives the definitions that one may extend.
 */
export function formulaResolver(
  parentsFor: (child: Definition) => ReadonlyMap<string, Definition>,
  reading: Reading,
): (definition: Definition) => Formula | undefined {
  const done = new Map<Definition, Merged | undefined>();

  const merge = (definition: Definition, trail: readonly Definition[]): Merged | undefined => {
    if (done.has(definition)) return done.get(definition);
    const own = readOwn(definition, reading);
    const report = reporter(reading.faults, "formula", definition);
    const known = parentsFor(definition);
    const chain = [...trail, definition];
    const parents = (own?.top.extends ?? []).map((name, at) => {
      const parent = known.get(name);
      const complain = (message: string): undefined => void report(["extends", at], message);
      if (parent === undefined) {
        const advice = suggester([...known.keys()].filter((it) => it !== definition.name))(name);
        return complain(
          `there is no formula ${quote(name)} to extend; ${advice.replace(/^(?!did)/, "put its file beside this one, or ")}`,
        );
      }
      if (chain.length > longestChain) return complain(`\`extends\` is over ${longestChain} formulas deep`);
      if (!chain.includes(parent)) return merge(parent, chain);
      const loop = [...chain.slice(chain.indexOf(parent)), parent].map((it) => quote(it.name));
      return complain(`these formulas extend each other: ${loop.join(" -> ")}`);
    });
    const isWhole = own !== undefined && parents.every((parent) => parent !== undefined);
    const merged = isWhole ? over(parents.reduce(beside, { top: {}, branches: [] }), own) : undefined;
    done.set(definition, merged);
    return merged;
  };

  return (definition) => {
    const merged = merge(definition, []);
    if (merged === undefined) return undefined;
    const formula = formulaOf(definition, merged);
    const report = reporter(reading.faults, "formula", definition);
    if (formula.steps.length > mostSteps) return void report([], `a formula has at most ${mostSteps} steps`);
    checkGraph(formula.steps, reading.faults);
    if (formula.unsupported.length > 0) report([], unsupportedMessage(formula), "warning");
    return formula;
  };
}
