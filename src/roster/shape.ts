import type * as z from "zod";
import { clean } from "./clean.ts";
import { error, formatPath, type Path, type Problem } from "./finding.ts";
import { bare, definition, isMap, mapDefinition, type Schema, schemaAt, valueAt } from "./schema/walk.ts";
import { suggester } from "./suggest.ts";
import { quote } from "./text.ts";

type Issue = z.core.$ZodIssue;

export interface Shaped<T> {
  /** The fields that are right, so that the rules can judge those in the same run. */
  value: Partial<T>;
  /** The fields that were left out. */
  broken: Set<string>;
  problems: Problem[];
}

function expected(schema: Schema): string {
  const def = definition(bare(schema));
  switch (def.type) {
    case "string":
      return "text";
    case "number":
      return "a number";
    case "boolean":
      return "true or false";
    case "array":
      return "a list";
    case "object":
    case "record":
      return "an object";
    case "enum":
      return `one of ${Object.values(def.entries).map(String).map(quote).join(", ")}`;
    case "literal":
      return def.values.map(String).map(quote).join(" or ");
    case "union":
      return [...new Set(def.options.map(expected))].join(" or ");
    default:
      return `a valid ${def.type}`;
  }
}

/** Names the kind of a value and never the value, which may be a secret. */
function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value === "string") return "text";
  if (Array.isArray(value)) return "a list";
  if (value instanceof Promise) return "a promise";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}

/** Replaces "no option of this union fits" with the faults of the one option that is of the right kind. */
function narrow(issue: Issue): Issue[] {
  if (issue.code !== "invalid_union") return [issue];
  const wrongKind = ({ code, path }: Issue): boolean =>
    path.length === 0 && (code === "invalid_type" || code === "invalid_value");
  const near = issue.errors.filter((faults) => !faults.some(wrongKind));
  const closest = near.sort((left, right) => left.length - right.length)[0];
  return closest?.flatMap((fault) => narrow({ ...fault, path: [...issue.path, ...fault.path] })) ?? [issue];
}

function fault(issue: Issue, schema: Schema | undefined, value: unknown): string {
  if (issue.code === "too_small" && issue.origin === "number") return `must be at least ${issue.minimum}`;
  if (issue.code === "too_big" && issue.origin === "number") return `must be at most ${issue.maximum}`;
  if (issue.code === "invalid_type" && issue.expected === "int") return "must be a whole number";
  if (schema === undefined || !["invalid_type", "invalid_value", "invalid_union"].includes(issue.code)) {
    return `is not valid: ${issue.message}`;
  }
  if (value === undefined) return `is missing; it must be ${expected(schema)}`;
  const wrongWord = issue.code === "invalid_value" && typeof value === "string";
  return `must be ${expected(schema)}${wrongWord ? "" : `, not ${kindOf(value)}`}`;
}

function explain(issue: Issue, root: Schema, value: unknown, agent: string | null): Problem[] {
  const path = issue.path as Path;
  const schema = schemaAt(root, path);
  if (issue.code !== "unrecognized_keys") {
    const subject = path.length > 0 ? quote(formatPath(path)) : agent === null ? "the config" : quote(agent);
    return [error("schema", agent, path, `${subject} ${fault(issue, schema, valueAt(value, path))}`)];
  }
  const def = schema && mapDefinition(schema);
  const suggest = suggester(def?.type === "object" ? Object.keys(def.shape) : []);
  return issue.keys.map((key) =>
    error(
      "schema",
      agent,
      [...path, key],
      `unknown key ${quote(formatPath([...path, key]))}; ${suggest(key)}`,
    ),
  );
}

/** Checks what a user wrote against an object schema, and explains each fault in the user's terms. */
export function checkShape<S extends z.ZodObject>(
  schema: S,
  written: unknown,
  agent: string | null,
  { isOneOfMany = false }: { isOneOfMany?: boolean } = {},
): Shaped<z.input<S>> {
  const { value, problems } = clean(written, agent);
  // The copy is used, not zod's output, so that a default never hides whether the user set a value.
  const issues = schema.safeParse(value, { jitless: !isOneOfMany }).error?.issues ?? [];
  for (const issue of issues.flatMap(narrow)) problems.push(...explain(issue, schema, value, agent));

  if (!isMap(value)) return { value: {}, broken: new Set(Object.keys(schema.shape)), problems };
  const broken = new Set(problems.map(({ path }) => String(path[0])));
  const sound = Object.entries(value).filter(([key]) => !broken.has(key));
  return { value: Object.fromEntries(sound) as Partial<z.input<S>>, broken, problems };
}
