// How a command asks the controller, and prints its answer.
import { readFileSync } from "node:fs";
import { decodeText } from "../files/decode.ts";
import { refuse } from "../roster/finding.ts";
import { memberName, quote } from "../roster/text.ts";
import type { TeamApi, TeamClient } from "../runtime/controller/operations/index.ts";
import { Client } from "../runtime/protocol/client.ts";
import { ownSender, ownSocket } from "../runtime/protocol/places.ts";
import type { CommonOptions, ExitCode } from "./command.ts";
import { note, printJson, printLines } from "./terminal.ts";

export interface TeamOptions extends CommonOptions {
  as?: string;
}

export async function withTeam<T>(options: TeamOptions, talk: (team: TeamClient) => Promise<T>): Promise<T> {
  const team = await Client.open<TeamApi>(ownSocket(options.directory), ownSender(options.as));
  try {
    return await talk(team);
  } finally {
    if (options.as !== undefined && team.actor !== undefined && team.actor !== memberName(options.as)) {
      note(`--as is for operators, so this ran as ${quote(team.actor)}`);
    }
    team.close();
  }
}

/** One request, whose result is printed as JSON or as `lines` has it. */
export async function report<Name extends keyof TeamApi>(
  options: TeamOptions,
  op: Name,
  args: TeamApi[Name]["args"],
  lines: (result: TeamApi[Name]["result"]) => string[],
): Promise<ExitCode> {
  const result = await withTeam(options, (team) => team.call(op, args));
  if (options.json) printJson(result);
  else printLines(lines(result));
  return result === null ? 1 : 0;
}

/** Small enough for a request even if JSON spells each character in six bytes. */
const partLength = 160_000;

/** Sends a text of any size, for the next operation on this connection. */
export async function upload(team: TeamClient, text: string): Promise<void> {
  for (let at = 0; at < text.length; at += partLength) {
    await team.call("upload", { part: text.slice(at, at + partLength) });
  }
}

/** `-` stands for standard input, which other users cannot read as they can a command line. */
export function textOrStdin<Given extends string | undefined>(given: Given): string | Given {
  if (given !== "-") return given;
  if (process.stdin.isTTY) refuse("usage", "`-` reads from a pipe or a file, and stdin is a terminal");
  return decodeText(readFileSync(0), "stdin");
}

export function wholeNumber(
  flag: string,
  given: string | undefined,
  least = 0,
  most?: number,
): number | undefined {
  if (given === undefined) return undefined;
  const number = /^\d+$/.test(given) ? Number(given) : Number.NaN;
  if (number >= least && number <= (most ?? Number.MAX_SAFE_INTEGER)) return number;
  const range = most !== undefined ? ` from ${least} to ${most}` : least > 0 ? ` of at least ${least}` : "";
  return refuse("usage", `${flag} takes a whole number${range}, and ${quote(given)} is none`);
}

export function pairs(
  flag: string,
  given: readonly string[] | undefined,
): Record<string, string> | undefined {
  const pair = (assignment: string): [string, string] => {
    const at = assignment.indexOf("=");
    if (at < 1) refuse("usage", `${flag} takes key=value, and ${quote(assignment)} is not that`);
    return [assignment.slice(0, at), assignment.slice(at + 1)];
  };
  return given && Object.fromEntries(given.map(pair));
}
