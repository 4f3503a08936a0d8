import { type EditOptions, runEdit } from "../approve.ts";
import type { ExitCode } from "../command.ts";

export function run(
  options: EditOptions & { newAccount?: boolean },
  [from, to]: [string, string],
): Promise<ExitCode> {
  return runEdit({ action: "rename", from, to, newAccount: options.newAccount }, options);
}
