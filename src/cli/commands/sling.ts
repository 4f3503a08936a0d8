import type { ExitCode } from "../command.ts";
import { table } from "../table.ts";
import { pairs, report, type TeamOptions, textOrStdin, wholeNumber } from "../team-client.ts";

interface Options extends TeamOptions {
  priority?: string;
  convoy: boolean;
  key?: string;
  dryRun?: boolean;
  formula?: boolean;
  var?: string[];
  on?: string;
}

export function run(options: Options, [target, work]: [string, string]): Promise<ExitCode> {
  const { convoy, key, dryRun, formula, on } = options;
  const priority = wholeNumber("--priority", options.priority, 0, 4);
  return report(
    options,
    "sling",
    {
      target,
      work: textOrStdin(work),
      priority,
      convoy,
      key,
      dryRun,
      formula,
      on,
      vars: pairs("--var", options.var),
    },
    (slung) => {
      if (slung.repeated) return [`${slung.id} is already with ${slung.target}`];
      const steps = (slung.steps ?? []).map(({ id, task, to, title }) => [
        dryRun ? "" : `  ${task}`,
        id,
        to,
        title,
      ]);
      return [
        dryRun ? `would sling it to ${slung.target}` : `${slung.id} slung to ${slung.target}`,
        ...table(steps),
      ];
    },
  );
}
