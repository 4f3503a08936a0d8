// Turns the ways in which a config's mistake would end the process, or surface later, into one exception now.
import { isMap } from "../roster/schema/walk.ts";

/** Runs every getter. A promise that lacks its `await` is left for the schema to report, and must not crash first. */
function touch(value: unknown, seen: Set<unknown>): void {
  if (value instanceof Promise) value.catch(() => {});
  if (seen.has(value) || !(Array.isArray(value) || isMap(value))) return;
  seen.add(value);
  for (const part of Object.values(value)) touch(part, seen);
}

let loading = 0;
const { exit } = process;

function refuseExit(): never {
  throw new Error("a config must not call process.exit");
}

export async function contained(load: () => Promise<unknown>): Promise<unknown> {
  let giveUp = (): void => {};
  const stuck = new Promise<never>((_, reject) => {
    giveUp = () => reject(new Error("it awaits a promise that never settles"));
  });
  loading++;
  process.exit = refuseExit;
  process.once("beforeExit", giveUp);
  try {
    const value = await Promise.race([load(), stuck]);
    touch(value, new Set());
    return value;
  } finally {
    process.off("beforeExit", giveUp);
    if (--loading === 0) process.exit = exit;
  }
}
