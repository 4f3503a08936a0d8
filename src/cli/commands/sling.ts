import type { ExitCode } from "../command.ts";
import { report, type TeamOptions, textOrStdin, wholeNumber } from "../team-client.ts";

interface Options extends TeamOptions {
  priority?: string;
  convoy: boolean;
  key?: string;
  dryRun?: boolean;
}

export function run(options: Options, [target, work]: [string, string]): Promise<ExitCode> {
  const { convoy, key, dryRun } = options;
  const priority = wholeNumber("--priority", options.priority);
  return report(
    options,
    "sling",
    { target, work: textOrStdin(work), priority, convoy, key, dryRun },
    (slung) => {
      if (slung.repeated) return [`${slung.id} is already with ${slung.target}`];
      return [dryRun ? `would sling it to ${slung.target}` : `${slung.id} slung to ${slung.target}`];
    },
  );
}
