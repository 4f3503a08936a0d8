// What a command declares. The declarations are plain data, so `--help` loads no command.

export interface Flag {
  /** As commander spells it: `--format <name>`. */
  flags: string;
  description: string;
  choices?: readonly string[];
  /** May be given several times, and arrives as a list. */
  repeatable?: true;
}

export interface CommonOptions {
  /** From `-C`. */
  directory: string;
  trust?: boolean;
  json?: boolean;
}

export type ExitCode = 0 | 1;

/** `never` lets each command state its own options. */
type Run = (options: never, args: never) => Promise<number>;

export interface Command {
  /** The name and its arguments: `prompt <agent>`. */
  usage: string;
  summary: string;
  example: string;
  flags?: readonly Flag[];
  subcommands?: readonly Command[];
  load?: () => Promise<{ run: Run }>;
}

export const jsonFlag: Flag = { flags: "--json", description: "print the result as JSON" };
export const yesFlag: Flag = { flags: "-y, --yes", description: "ask nothing" };
