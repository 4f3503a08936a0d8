// An agent's `fragments`: handlebars templates that follow its role at launch. The compiler loads only when there is one.
import { fieldError, type Problem } from "./finding.ts";
import { sortedEntries, withoutFinalNewlines } from "./text.ts";
import type { DraftAgent, DraftRoster } from "./types.ts";

/** What only a launch knows. */
export interface Run {
  harness: string;
  /** Empty outside a session of a running team. */
  session: string;
  workingDirectory: string;
}

function contextOf({ mediator }: DraftRoster, agent: string, { delegation }: DraftAgent, run: Run): object {
  // With no prototype, `delegation.constructor` is as unknown as any other key. Handlebars prints the map when one is.
  const printable = { [Symbol.toPrimitive]: (): string => "delegation" };
  const map = Object.assign(
    Object.create(null),
    printable,
    Object.fromEntries(sortedEntries(delegation ?? {})),
  );
  return { agent, ...run, mediator, delegation: map };
}

/** A fragment can tell only whether a value is empty, so these two take every branch that a launch could. */
const trials: readonly Run[] = ["session", ""].map((session) => ({
  harness: "harness",
  session,
  workingDirectory: "/",
}));

/** Has no twin in Nix, which has no handlebars. A host's build runs it. */
export async function fragmentProblems(roster: DraftRoster): Promise<Problem[]> {
  const having = sortedEntries(roster.agents).filter(([, { fragments }]) => fragments?.length);
  if (having.length === 0) return [];
  const { faultOf } = await import("./fragment-compiler.ts");
  return having.flatMap(([name, agent]) => {
    const contexts = trials.map((run) => contextOf(roster, name, agent, run));
    return (agent.fragments ?? []).flatMap((text, at) =>
      fieldError("fragment", name, ["fragments", at], faultOf(text, contexts)),
    );
  });
}

/** The texts that are not blank. The roster has passed `fragmentProblems`. */
export async function renderFragments(roster: DraftRoster, name: string, run: Run): Promise<string[]> {
  const { fragments = [], ...agent } = roster.agents[name] ?? {};
  if (fragments.length === 0) return [];
  const { render } = await import("./fragment-compiler.ts");
  const context = contextOf(roster, name, agent, run);
  return fragments.map((text) => withoutFinalNewlines(render(text, context))).filter((text) => text.trim());
}
