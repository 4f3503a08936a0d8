import { loadCommitted } from "../../config/load.ts";
import { planOf } from "../../hook/prepare.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printJson } from "../terminal.ts";

export async function run(options: CommonOptions): Promise<ExitCode> {
  const { roster, registry } = await loadCommitted(options);
  printJson(planOf(roster, registry));
  return 0;
}
