import { type DiffFormat, renderComparison } from "../../diff/render.ts";
import { diff } from "../../project/diff.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings } from "../findings.ts";
import { printJson, printLines } from "../terminal.ts";

export async function run(
  options: CommonOptions & { format?: DiffFormat },
  [ref]: [string],
): Promise<ExitCode> {
  const result = await diff(ref, options);
  if (options.json) {
    printJson(result);
  } else {
    printFindings(result.findings, options.directory);
    printLines(renderComparison(result, ref, options.format ?? "text"));
  }
  return 0;
}
