// How a harness is run as a session, and what its screen means, from what its adapter says. Pure.
import { shellWord } from "../../files/shell.ts";
import type { Unattended } from "../../harness/adapter.ts";
import { type Activity, type Conversation, keySyntax, type Look, nudgeText } from "./commands.ts";

const waiting = "[roster: waiting for a nudge]";
const linesThatCount = 15;

/** A headless harness ends with each turn. Any other program stays, and reads its nudges itself. */
function runsInTurns(facts: Unattended, headless: boolean): boolean {
  return headless && facts.headless !== undefined;
}

/**
 * A shell stands in for the harness between turns, so the session and its claims last from one to the next. Each line
 * is a prompt. One that starts with `resume=KEY` also says which conversation the harness chose.
 */
function turns(launch: readonly string[], facts: Unattended, { key, begun }: Conversation): string[] {
  const { headless = [], begin, resume } = facts;
  const run = (args: readonly string[] = []): string =>
    [...launch, ...headless, ...args].map((word) => (word === "$key" ? '"$key"' : shellWord(word))).join(" ");
  const script = `key=${shellWord(begun ? key : "")}
while printf '\\n%s\\n' '${waiting}'; read -r line; do
  case $line in "") continue ;; resume=*) key=\${line%% *}; key=\${key#*=}; line=\${line#* } ;; esac
  printf '> %s\\n' "$line"
  printf '%s\\n' "$line" | if [ -z "$key" ]; then ${run(begin?.(key))}; else ${run(resume?.("$key"))}; fi || exit
  [ -n "$key" ] || key=${shellWord(key)}
done`;
  return ["/bin/sh", "-c", script];
}

/** `launch` is `roster launch <agent> --`. */
export function sessionCommand(
  launch: readonly string[],
  facts: Unattended,
  headless: boolean,
  conversation: Conversation,
): string[] {
  if (runsInTurns(facts, headless)) return turns(launch, facts, conversation);
  // Only a key that we chose is sure to name this session's conversation.
  const args = facts.begin && (conversation.begun ? facts.resume : facts.begin)?.(conversation.key);
  return [...launch, ...(args ?? [])];
}

export function nudgeLine(
  facts: Unattended,
  headless: boolean,
  { key, begun }: Conversation,
  line: string,
): string {
  const isLearnt = runsInTurns(facts, headless) && facts.keyIn !== undefined && begun;
  return isLearnt ? `resume=${key} ${line}` : line;
}

function activityInTurns({ rateLimit }: Unattended, lines: readonly string[], screen: string): Activity {
  if (lines.at(-1) === waiting) return "idle";
  if (rateLimit?.test(screen)) return "limited";
  return lines.length === 0 ? "starting" : "busy";
}

function activityOnScreen({ rateLimit, screen: shows }: Unattended, screen: string): Activity {
  if (shows?.asking.test(screen)) return "asking";
  // A limit from before the latest nudge may be over.
  if (rateLimit?.test(screen.split(nudgeText).at(-1) ?? "")) return "limited";
  if (shows?.busy.test(screen)) return "busy";
  return shows === undefined || shows.ready.test(screen) ? "idle" : "starting";
}

export function readScreen(facts: Unattended, headless: boolean, whole: string): Look {
  const lines = whole.split("\n").filter((line) => line.trim() !== "");
  const inTurns = runsInTurns(facts, headless);
  // What an earlier turn printed says nothing of this one.
  const latest = inTurns ? lines.slice(lines.lastIndexOf(waiting, -2) + 1) : lines;
  const screen = latest
    .slice(-linesThatCount)
    .map((line) => line.slice(0, 400))
    .join("\n");
  const key = inTurns ? facts.keyIn?.exec(whole)?.[1] : undefined;
  return {
    activity: inTurns ? activityInTurns(facts, lines, screen) : activityOnScreen(facts, screen),
    screen,
    conversation: key !== undefined && keySyntax.test(key) ? key : null,
  };
}
