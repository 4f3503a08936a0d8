import { discoverProject } from "../../config/discover.ts";
import { grantTrust } from "../../config/trust.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printJson, printLines } from "../terminal.ts";

export async function run(options: CommonOptions): Promise<ExitCode> {
  const { root } = discoverProject(options.directory);
  await grantTrust(root);
  if (options.json) printJson({ root, trusted: true });
  else
    printLines([`Trusted ${root}. Its TypeScript now runs with all your rights, and so will later edits.`]);
  return 0;
}
