import { resolve } from "node:path";
import { type ExportOptions, exportPack } from "../../project/gascity/export.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings } from "../findings.ts";
import { count, note, printJson, printLines } from "../terminal.ts";

export async function run(options: CommonOptions & ExportOptions, [folder]: [string]): Promise<ExitCode> {
  const result = await exportPack(resolve(options.workspace, folder), options);
  const { ok, name, root, changes, findings, backup } = result;
  if (options.json) {
    printJson(result);
    return ok ? 0 : 1;
  }
  printFindings(findings, options.directory);
  if (backup !== null) note(`Copies of what was replaced are in ${root}/${backup}.`);
  if (options.dryRun) printLines(changes.map(({ action, path }) => `would ${action} ${path}`));
  else if (!ok) note("Nothing was written.");
  else
    printLines([
      `The pack is in ${root}; ${count(changes.length, "file")} changed. A city imports it with:`,
      `  [imports.${name}]`,
      `  source = ${JSON.stringify(root)}`,
    ]);
  return ok ? 0 : 1;
}
