import type { Team } from "../team.ts";

/**
 * Runs `step` now and after each commit, until `signal` aborts. Commits during a step make one more. A step that gives
 * a number of milliseconds is also run again then.
 */
export async function afterEachCommit(
  { store }: Team,
  signal: AbortSignal,
  step: () => Promise<number | undefined>,
): Promise<void> {
  let wake = (): void => {};
  const onChange = (): void => wake();
  const unsubscribe = store.database.onCommit(onChange);
  signal.addEventListener("abort", onChange);
  try {
    while (!signal.aborted) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const ms = await step();
      const timer = ms === undefined ? undefined : setTimeout(onChange, ms);
      await changed;
      clearTimeout(timer);
    }
  } finally {
    unsubscribe();
    signal.removeEventListener("abort", onChange);
  }
}
