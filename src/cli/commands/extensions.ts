import { loadAnywhere } from "../../config/load.ts";
import { catalogOf } from "../../extensions/catalog.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings } from "../findings.ts";
import { printJson, printLines } from "../terminal.ts";

function line(name: string, facts: string, description: string): string {
  return `${name} (${facts})${description === "" ? "" : `: ${description}`}`;
}

export async function run(options: CommonOptions): Promise<ExitCode> {
  const { registry, warnings } = await loadAnywhere(options);
  printFindings(warnings, options.directory);
  const catalog = catalogOf(registry);
  if (options.json) printJson(catalog);
  else
    printLines([
      ...catalog.points.flatMap(({ name, kind, description, handlers }) => [
        line(name, kind, description),
        ...handlers.map((it) => line(`  ${it.name}`, `${it.layer}, order ${it.order}`, it.description)),
      ]),
      ...catalog.definitions.map((it) => line(`${it.defines} ${it.name}`, it.layer, it.description)),
    ]);
  return 0;
}
