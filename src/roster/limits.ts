export const mostAgents = 10_000;
export const mostTextBytes = 1_000_000;

/** Deeper than any schema goes, so only a value that contains itself gets here. */
export const mostNesting = 32;

export function tooManyAgents(count: number): string {
  return `the roster has ${count.toLocaleString("en")} agents; the most it may have is ${mostAgents.toLocaleString("en")}`;
}
