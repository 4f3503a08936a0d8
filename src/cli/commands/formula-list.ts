import { listFormulas } from "../../project/formulas.ts";
import { hasErrors } from "../../roster/finding.ts";
import { compareBytes, firstLineOfProse } from "../../roster/text.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings } from "../findings.ts";
import { count, note, printJson, printLines } from "../terminal.ts";

export async function run(options: CommonOptions): Promise<ExitCode> {
  const { formulas, findings } = await listFormulas(options);
  const rows = formulas
    .map(({ name, layer, file, written, steps, unsupported }) => {
      const description = firstLineOfProse(written.description ?? "");
      return { name, layer, file, description, steps: steps.length, unsupported };
    })
    .sort((left, right) => compareBytes(left.name, right.name));
  if (options.json) printJson(rows);
  else
    printLines(
      rows.map((it) => `${it.name} (${count(it.steps, "step")}, ${it.layer}) ${it.description}`.trimEnd()),
    );
  printFindings(findings, options.directory);
  if (rows.length + findings.length === 0 && !options.json)
    note("There are no formulas. Add one as formulas/<name>.toml.");
  return hasErrors(findings) ? 1 : 0;
}
