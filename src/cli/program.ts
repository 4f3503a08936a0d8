import { CommanderError, Option, type OutputConfiguration, Command as Parser } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { authoringCommands } from "./authoring.ts";
import { followSettings } from "./color.ts";
import { type Command, type CommonOptions, type Flag, globalFlags } from "./command.ts";
import { completionCommand } from "./completion/command.ts";
import { editingCommands } from "./editing.ts";
import { exportCommand, storeCommand } from "./exporting.ts";
import { firstSteps } from "./first-steps.ts";
import { harnessCommands } from "./harness.ts";
import { hostCommand } from "./host.ts";
import { mcpCommand, routingCommands } from "./routing.ts";
import { runningCommands } from "./running.ts";
import { deferStreams, exitWhenDrained, isTerminal, write } from "./streams.ts";
import { formulaCommand, orderCommand } from "./workflows.ts";
import { workCommands } from "./working.ts";

export const groups: Record<string, readonly Command[]> = {
  "Author:": authoringCommands,
  "Edit:": editingCommands,
  "Run:": runningCommands,
  "Work:": [...workCommands, formulaCommand, orderCommand],
  "Harness:": [...harnessCommands, mcpCommand, hostCommand],
  "Route:": routingCommands,
  "State:": [exportCommand, storeCommand],
  "Help:": [completionCommand],
};

const defaultWidth = 80;

const output: OutputConfiguration = {
  writeOut: (text) => write("stdout", text),
  writeErr: (text) => write("stderr", text),
  getOutHelpWidth: () => (isTerminal("stdout") ? process.stdout.columns : defaultWidth),
  getErrHelpWidth: () => (isTerminal("stderr") ? process.stderr.columns : defaultWidth),
  getOutHasColors: () => false,
  getErrHasColors: () => false,
};

function optionFor({ flags, description, choices, repeatable, conflicts }: Flag): Option {
  const option = new Option(flags, description);
  if (choices !== undefined) option.choices(choices);
  if (conflicts !== undefined) option.conflicts([...conflicts]);
  if (repeatable) option.argParser((value: string, earlier: string[] = []) => [...earlier, value]);
  return option;
}

async function execute(load: NonNullable<Command["load"]>, parser: Parser): Promise<number> {
  const { C: chosen, deployed, ...given } = parser.optsWithGlobals();
  // On a host, the project that the operator deployed is the default. No other gets its trust.
  const isDeployed = chosen === undefined && deployed !== undefined;
  const project = isDeployed
    ? { directory: deployed, trust: true, deployed: true }
    : { directory: chosen ?? "." };
  const options: CommonOptions = {
    ...given,
    ...project,
    workspace: chosen ?? ".",
    onSettings: followSettings,
  };
  try {
    return await (await load()).run(options as never, parser.processedArgs as never);
  } catch (error) {
    return (await import("./failure.ts")).reportFailure(error, options);
  }
}

function nameOf({ usage }: Command): string | undefined {
  return usage.split(" ")[0];
}

function wordsOf(parser: Parser): string {
  return parser.parent === null ? parser.name() : `${wordsOf(parser.parent)} ${parser.name()}`;
}

function register(
  parent: Parser,
  command: Command,
  args: readonly string[],
  finish: (code: number) => void,
): void {
  const parser = parent.command(command.usage, { hidden: command.hidden ?? false }).summary(command.summary);
  // It can only be listed.
  if (!args.includes(parser.name())) return;
  parser
    .description([command.summary, command.details].filter(Boolean).join("\n\n"))
    .addHelpText("after", `\nExample:\n  ${command.example}`)
    .showHelpAfterError(`For its flags and an example, run: ${wordsOf(parser)} --help`);
  for (const flag of command.flags ?? []) parser.addOption(optionFor(flag));
  for (const subcommand of command.subcommands ?? []) register(parser, subcommand, args, finish);
  const { load } = command;
  if (load !== undefined) parser.action(async () => finish(await execute(load, parser)));
}

/** Runs a command line and returns its exit code: 0 for success, 1 for a finding or refusal, 2 for wrong usage. */
export async function runProgram(args: readonly string[]): Promise<number> {
  let exitCode = 0;
  const program = new Parser("roster")
    .description("Declare a team of coding agents once; check it, run it, and deploy it with Nix.")
    .addHelpText("after", firstSteps)
    .showHelpAfterError("For the list of commands, run: roster --help")
    .version(manifest.version)
    .addOption(new Option("--deployed <dir>").hideHelp())
    .configureHelp({
      showGlobalOptions: true,
      // The help has no colours for each word to be stripped of.
      displayWidth: (text) => text.length,
      subcommandTerm: (parser) =>
        `${parser.name()} ${parser.usage()}`.replace(/ \[(options|command)\]/g, "").trim(),
    })
    .configureOutput(output)
    .exitOverride();
  for (const flag of globalFlags) program.addOption(optionFor(flag));
  // A line that starts with a command can neither list nor suggest another.
  const first = Object.values(groups)
    .flat()
    .find((command) => nameOf(command) === args[0]);
  for (const [heading, commands] of Object.entries(groups)) {
    program.commandsGroup(heading);
    for (const command of commands) {
      if (first !== undefined && command !== first) continue;
      register(program, command, args, (code) => {
        exitCode = code;
      });
    }
  }
  try {
    await program.commandsGroup("Help:").helpCommand(true).parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    throw error;
  }
}

export async function runAndExit(args: readonly string[]): Promise<void> {
  deferStreams();
  await exitWhenDrained(await runProgram(args));
}
