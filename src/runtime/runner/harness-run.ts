// How a harness is run as a session, and what its screen means, from what its adapter says. Pure.
import { shellWord } from "../../files/shell.ts";
import type { Unattended } from "../../harness/adapter.ts";
import { type Conversation, keySyntax, type Look } from "./commands.ts";

const waiting = "[roster: waiting for a nudge]";
const linesThatCount = 15;

/** A headless harness ends with each turn. Any other program stays, and reads its nudges itself. */
function runsInTurns(facts: Unattended, headless: boolean): boolean {
  return headless && facts.headless !== undefined;
}

/** A shell stands in for the harness between turns, so the session and its claims last from one to the next. */
function turns(launch: readonly string[], facts: Unattended, key: string): string[] {
  const { headless = [], begin, resume } = facts;
  const run = (args: readonly string[]): string =>
    [...launch, ...headless, ...args].map((word) => (word === "$key" ? '"$key"' : shellWord(word))).join(" ");
  const first = run(begin?.(key) ?? []);
  const later = resume === undefined ? first : run(resume("$key"));
  const turn = `if [ "$key" = - ]; then ${first}; else ${later}; fi`;
  const each = `printf '> %s\\n' "$line"; printf '%s\\n' "$line" | ${turn} || exit`;
  return ["/bin/sh", "-c", `while printf '\\n%s\\n' '${waiting}'; read -r key line; do ${each}; done`];
}

/** `launch` is `roster launch <agent> --`. */
export function sessionCommand(
  launch: readonly string[],
  facts: Unattended,
  headless: boolean,
  { key, begun }: Conversation,
): string[] {
  if (runsInTurns(facts, headless)) return turns(launch, facts, key);
  // Only a key that we chose is sure to name this session's conversation.
  const args = facts.begin && (begun ? facts.resume : facts.begin)?.(key);
  return [...launch, ...(args ?? [])];
}

export function nudgeLine(
  facts: Unattended,
  headless: boolean,
  { key, begun }: Conversation,
  line: string,
): string {
  const isKnown = begun && keySyntax.test(key);
  return runsInTurns(facts, headless) ? `${isKnown ? key : "-"} ${line}` : line;
}

export function readScreen(facts: Unattended, headless: boolean, whole: string): Look {
  const lines = whole.split("\n").filter((line) => line.trim() !== "");
  // What an earlier turn printed says nothing of this one.
  const turn = runsInTurns(facts, headless) ? lines.slice(lines.lastIndexOf(waiting, -2) + 1) : lines;
  const screen = turn
    .slice(-linesThatCount)
    .map((line) => line.slice(0, 400))
    .join("\n");
  const said = headless ? facts.keyIn?.exec(whole)?.[1] : undefined;
  const seen = { screen, conversation: said !== undefined && keySyntax.test(said) ? said : null };
  const shows = (pattern: RegExp | undefined): boolean => pattern?.test(screen) ?? false;

  if (runsInTurns(facts, headless)) {
    if (lines.at(-1) === waiting) return { ...seen, activity: "idle" };
    return {
      ...seen,
      activity: shows(facts.rateLimit) ? "limited" : lines.length === 0 ? "starting" : "busy",
    };
  }
  const { ready, busy, asking } = facts.screen ?? {};
  if (shows(facts.rateLimit) && !shows(asking)) return { ...seen, activity: "limited" };
  if (shows(asking)) return { ...seen, activity: "asking" };
  if (shows(busy)) return { ...seen, activity: "busy" };
  return { ...seen, activity: ready === undefined || shows(ready) ? "idle" : "starting" };
}
