// Twin of modules/lib/rules/loops.nix.
import { compareBytes } from "../text.ts";

type Loop = [string, ...string[]];

function fromFirstName(loop: readonly string[]): Loop {
  const start = loop.indexOf(loop.reduce((least, name) => (compareBytes(name, least) < 0 ? name : least)));
  return [...loop.slice(start), ...loop.slice(0, start)] as Loop;
}

/** The loops of a graph with one way out of each node. Each starts at its first name, and they are in that order. */
export function loops(next: ReadonlyMap<string, string>): Loop[] {
  const seen = new Set<string>();
  const found: Loop[] = [];
  for (const start of next.keys()) {
    const walk: string[] = [];
    let at: string | undefined = start;
    for (; at !== undefined && !seen.has(at); at = next.get(at)) {
      seen.add(at);
      walk.push(at);
    }
    const entry = at === undefined ? -1 : walk.indexOf(at);
    if (entry >= 0) found.push(fromFirstName(walk.slice(entry)));
  }
  return found.sort((left, right) => compareBytes(left[0], right[0]));
}
