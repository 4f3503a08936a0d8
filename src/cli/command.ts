// What a command declares. The declarations are plain data, so `--help` loads no command.
import type { SettingsOptions } from "../config/settings.ts";

export interface Flag {
  /** As commander spells it: `--format <name>`. */
  flags: string;
  description: string;
  choices?: readonly string[];
  /** May be given several times, and arrives as a list. */
  repeatable?: true;
  /** The flags, by their names among the options, beside which this one is wrong usage. */
  conflicts?: readonly string[];
}

export interface CommonOptions extends SettingsOptions {
  /** From `-C`. */
  directory: string;
  /** Where the work is done: also from `-C`, but never the project that a host has deployed. */
  workspace: string;
  trust?: boolean;
  deployed?: boolean;
  json?: boolean;
}

export type ExitCode = 0 | 1;

/** `never` lets each command state its own options. */
type Run = (options: never, args: never) => Promise<number>;

export interface Command {
  /** The name and its arguments: `prompt <agent>`. */
  usage: string;
  /** In `roster --help` it must fit on one line. */
  summary: string;
  /** Follows the summary in the command's own help. */
  details?: string;
  example: string;
  /** Left out of the help, as only the Nix modules run it. */
  hidden?: true;
  flags?: readonly Flag[];
  subcommands?: readonly Command[];
  load?: () => Promise<{ run: Run }>;
}

/** Loads one of the several small commands that a file holds. */
export function from<Name extends string>(
  file: () => Promise<Record<Name, Run>>,
  name: Name,
): Command["load"] {
  return async () => ({ run: (await file())[name] });
}

export const asFlag: Flag = { flags: "--as <agent>", description: "as an operator, act as this agent" };
export const jsonFlag: Flag = { flags: "--json", description: "print the result as JSON" };
/** What every command takes. */
export const globalFlags: readonly Flag[] = [
  { flags: "-C <dir>", description: "work on the project in this folder" },
  { flags: "--trust", description: "trust this project for this run" },
  { flags: "--set <key=value>", description: "override a setting for this run", repeatable: true },
];
export const yesFlag: Flag = { flags: "-y, --yes", description: "ask nothing" };
