import { defineHandler, type Extension } from "agent-roster";

/** A rule. */
export const everyoneIsReviewed = defineHandler({
  on: "roster.rule",
  name: "reviewed",
  description: "Someone else reviews each agent's work.",
  run: ({ roster }) =>
    Object.entries(roster.agents)
      .filter(([name, { delegation }]) => (delegation.review ?? name) === name)
      .map(([agent]) => ({
        agent,
        path: ["delegation"],
        message: `no one else reviews the work of ${agent}`,
      })),
});

/** A prompt transform: the prompts say what the guard below enforces. */
export function sayWhatIsProtected(branches: string[]): Extension {
  return defineHandler({
    on: "prompt.compile",
    name: "protected-branches",
    run: ({ value }) => ({
      ...value,
      constraints: [...(value.constraints ?? []), `Never force-push to ${branches.join(" or ")}.`],
    }),
  });
}

/** A guard. It catches a slip; only the server can really protect a branch. */
export function noForcePush(branches: string[]): Extension {
  return defineHandler({
    on: "tool.before",
    name: "no-force-push",
    description: "Denies a force-push to a protected branch.",
    run({ tool, input }) {
      const words = tool === "Bash" ? String(input.command).split(/\s+/) : [];
      const branch = branches.find((name) => words.includes(name));
      const isForced = words.includes("push") && words.some((word) => /^(-f$|--force)/.test(word));
      if (isForced && branch)
        return { decision: "deny", reason: `${branch} is protected; open a pull request` };
    },
  });
}

/** A detector. The built-in ones see only what repeats. */
export const tooManyFailures = defineHandler({
  on: "loop.detect",
  name: "flailing",
  description: "Six calls in a row have failed.",
  run({ history }) {
    const evidence = history.slice(-6).filter((seen) => seen.kind === "call" && seen.error !== undefined);
    if (evidence.length === 6) return { reason: "six calls in a row have failed", evidence };
  },
});
