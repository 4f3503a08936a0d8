import { resolve } from "node:path";
import { shellWord } from "../../files/shell.ts";
import { defaultMediator, type InitResult, init } from "../../project/init.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { ask, note, printJson, printLines } from "../terminal.ts";

interface Options extends CommonOptions {
  mediator?: string;
  yes?: boolean;
}

const adviceWhenKept: Record<string, string> = {
  "package.json": 'Add "gen": "roster gen --trust" to the scripts in your package.json.',
  "tsconfig.json":
    'Have your tsconfig.json include "agents" and "roster.config.ts", to get types in the editor.',
  ".gitignore": "Have your .gitignore list node_modules and result.",
  "flake.nix": "Import ./modules/nixos.nix and ./modules/generated/roster.nix in a host of your flake.nix.",
};

function report({ root, created, kept, trusted }: InitResult): void {
  printLines([...created.map((path) => `created ${path}`), ...kept.map((path) => `kept ${path}`)]);
  if (created.length === 0) return;
  const advice = kept.flatMap((path) => adviceWhenKept[path] ?? []);
  if (!trusted)
    advice.push("This folder already had a roster. If it has TypeScript, read it and run `roster trust`.");
  const enter = root === process.cwd() ? "" : `cd ${shellWord(root)} && `;
  note(["", ...advice, `Edit agents/, then run: ${enter}roster gen`].join("\n"));
}

export async function run(options: Options, [folder = "."]: [string?]): Promise<ExitCode> {
  const question = `Who is the person at whom every escalation ends? [${defaultMediator}] `;
  const mediator = options.mediator ?? ((!options.yes && (await ask(question))) || defaultMediator);
  const result = await init({ directory: resolve(options.directory, folder), mediator });
  if (options.json) printJson(result);
  else report(result);
  return 0;
}
