// What a half-typed word may become, worked out from the command tables. Pure.
import { Option } from "commander";
import type { Command, Flag } from "../command.ts";

export interface Candidate {
  value: string;
  description: string;
}

export interface Grammar {
  commands: readonly Command[];
  globalFlags: readonly Flag[];
  /** The agents of the project in this folder, if `-C` names one. */
  agents: (directory: string | undefined) => string[];
}

/** Where the finished words have led. */
interface Place {
  subcommands: readonly Command[];
  flags: readonly Flag[];
  /** The arguments that are still to come, such as `<agent>`. */
  placeholders: string[];
  /** The flag whose value comes next. */
  open?: Flag | undefined;
  directory?: string;
}

const namesAnAgent = /^[<[](agent|member|target|to)(\.\.\.)?[>\]]$/;

function nameOf({ usage }: Command): string {
  return usage.split(" ")[0] ?? "";
}

function spellings({ flags }: Flag): string[] {
  const { short, long } = new Option(flags);
  return [short ?? [], long ?? []].flat();
}

function withValue({ flags }: Place, word: string): Flag | undefined {
  return flags.find((flag) => spellings(flag).includes(word) && new Option(flag.flags).required);
}

function step(place: Place, word: string): Place {
  const { open, subcommands, flags, placeholders } = place;
  if (open !== undefined)
    return { ...place, open: undefined, ...(spellings(open).includes("-C") && { directory: word }) };
  if (word === "--") return { ...place, flags: [] };
  if (word.startsWith("-")) return { ...place, open: withValue(place, word) };
  const command = subcommands.find((it) => nameOf(it) === word);
  if (command === undefined) {
    const left = placeholders[0]?.includes("...") ? placeholders : placeholders.slice(1);
    return { ...place, subcommands: [], placeholders: left };
  }
  return {
    ...place,
    subcommands: command.subcommands ?? [],
    flags: [...(command.flags ?? []), ...flags],
    placeholders: command.usage.split(" ").slice(1),
  };
}

function offered(place: Place, typed: string, { agents }: Grammar): Candidate[] {
  const plain = (values: readonly string[]): Candidate[] =>
    values.map((value) => ({ value, description: "" }));
  const fitting = (placeholder = ""): string[] =>
    namesAnAgent.test(placeholder) ? agents(place.directory) : [];
  const valuesOf = ({ choices, flags }: Flag): readonly string[] =>
    choices ?? fitting(flags.split(" ").at(-1));

  if (place.open !== undefined) return plain(valuesOf(place.open));
  const [name = "", value] = typed.split("=");
  const assigned = value === undefined ? undefined : withValue(place, name);
  if (assigned !== undefined) return plain(valuesOf(assigned).map((it) => `${name}=${it}`));
  if (typed.startsWith("-"))
    return place.flags.flatMap((flag) =>
      spellings(flag).map((it) => ({ value: it, description: flag.description })),
    );
  return [
    ...place.subcommands
      .filter(({ hidden }) => !hidden)
      .map((it) => ({ value: nameOf(it), description: it.summary })),
    ...plain(fitting(place.placeholders[0])),
  ];
}

/** `words` follow `roster`, and the last is the one being typed. */
export function candidates(words: readonly string[], grammar: Grammar): Candidate[] {
  const help = { flags: "--help", description: "show the help" };
  const start: Place = {
    subcommands: grammar.commands,
    flags: [...grammar.globalFlags, help],
    placeholders: [],
  };
  const typed = words.at(-1) ?? "";
  const place = words.slice(words[0] === "help" ? 1 : 0, -1).reduce(step, start);
  return offered(place, typed, grammar).filter(({ value }) => value.startsWith(typed));
}
