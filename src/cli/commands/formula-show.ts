import { drawSteps } from "../../formulas/draw.ts";
import type { Formula } from "../../formulas/types.ts";
import { viewFormula } from "../../project/formulas.ts";
import { hasErrors, RosterError } from "../../roster/finding.ts";
import type { Variable } from "../../roster/schema/formula.ts";
import { firstLineOfProse } from "../../roster/text.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings } from "../findings.ts";
import { printJson, printLines } from "../terminal.ts";

function variableLine([name, variable]: [string, Variable]): string {
  const notes = [
    variable.required && "required",
    variable.default !== undefined && `default ${JSON.stringify(variable.default)}`,
    variable.enum && `one of ${variable.enum.join(", ")}`,
  ].filter(Boolean);
  const purpose = variable.description ? `: ${firstLineOfProse(variable.description)}` : "";
  return `  ${name}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}${purpose}`;
}

function linesOf({ name, written, vars, steps }: Formula): string[] {
  const variables = Object.entries(vars).map(variableLine);
  return [
    [name, firstLineOfProse(written.description ?? "")].filter(Boolean).join(": "),
    ...(variables.length > 0 ? ["", "Variables:", ...variables] : []),
    ...(steps.length > 0 ? ["", ...drawSteps(steps)] : []),
  ];
}

export async function run(options: CommonOptions, [subject]: [string]): Promise<ExitCode> {
  const { formulas, findings } = await viewFormula(subject, options.workspace, options);
  const [formula] = formulas;
  if (formula === undefined) throw new RosterError(findings);
  const ok = !hasErrors(findings);
  const { name, written, vars, unsupported } = formula;
  const steps = formula.steps.map(({ origin: _, ...step }) => step);
  if (options.json)
    printJson({ ok, name, description: written.description ?? "", vars, steps, unsupported, findings });
  else printLines(linesOf(formula));
  printFindings(findings, options.directory);
  return ok ? 0 : 1;
}
