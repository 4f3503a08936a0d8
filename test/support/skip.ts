import { describe } from "vitest";

/** A `describe` that skips when there is a reason to. `warn` prints the reason too. */
export function describeUnless(reason: string | undefined, { warn = false } = {}) {
  return (title: string, body: () => void): void => {
    if (reason && warn) console.warn(`Skipping "${title}": ${reason}`);
    if (reason) describe.skip(`${title} (skipped: ${reason})`, body);
    else describe(title, body);
  };
}
