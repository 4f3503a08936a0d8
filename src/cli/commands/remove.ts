import { type EditOptions, runEdit } from "../approve.ts";
import type { ExitCode } from "../command.ts";

export function run(options: EditOptions, [name]: [string]): Promise<ExitCode> {
  return runEdit({ action: "remove", name }, options);
}
