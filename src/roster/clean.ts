import { error, formatPath, type Path, type Problem } from "./finding.ts";
import { mostNesting, mostTextBytes } from "./limits.ts";
import { isMap } from "./schema/walk.ts";
import { quote, unixNewlines } from "./text.ts";

/** Why Nix could not hold this text, if it could not. */
function textFault(text: string): { rule: string; fault: string } | undefined {
  if (text.length * 3 > mostTextBytes && Buffer.byteLength(text) > mostTextBytes) {
    return { rule: "size", fault: "is over 1 MB; move the bulk to a file that the agent can read" };
  }
  if (text.includes("\0")) return { rule: "text", fault: "contains a NUL character; remove it" };
  if (!text.isWellFormed()) return { rule: "text", fault: "contains half of a surrogate pair; remove it" };
  return undefined;
}

/** Copies what a user wrote, with LF line ends and no `undefined` fields, and reports text that cannot be kept. */
export function clean(written: unknown, agent: string | null): { value: unknown; problems: Problem[] } {
  const problems: Problem[] = [];
  const report = (rule: string, path: Path, fault: string): void => {
    problems.push(
      error(rule, agent, path, `${path.length > 0 ? quote(formatPath(path)) : "the text"} ${fault}`),
    );
  };

  const keepsKey = (key: string, item: unknown, path: Path): boolean => {
    const bad = textFault(key);
    if (bad !== undefined) report(bad.rule, path, `has a key that ${bad.fault}`);
    // zod passes over this key unchecked, so it stays only where any text is a key and the value is right.
    const unchecked = key === "__proto__" && !(path.at(-1) === "delegation" && typeof item === "string");
    if (unchecked) report("schema", [...path, key], "is not allowed here");
    return item !== undefined && bad === undefined && !unchecked;
  };

  const ancestors: unknown[] = [];
  const copy = (value: unknown, path: Path): unknown => {
    if (typeof value === "string") {
      const bad = textFault(value);
      if (bad === undefined) return unixNewlines(value);
      report(bad.rule, path, bad.fault);
      return "";
    }
    if (!Array.isArray(value) && !isMap(value)) return value;
    if (ancestors.length > mostNesting || ancestors.includes(value)) {
      report("schema", path, "contains itself or is nested too deeply");
      return null;
    }
    ancestors.push(value);
    const copied = Array.isArray(value)
      ? Array.from(value, (item, at) => copy(item, [...path, at]))
      : Object.fromEntries(
          Object.entries(value)
            .filter(([key, item]) => keepsKey(key, item, path))
            .map(([key, item]) => [key, copy(item, [...path, key])]),
        );
    ancestors.pop();
    return copied;
  };

  return { value: copy(written, []), problems };
}
