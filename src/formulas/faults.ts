import type * as z from "zod";
import { clean } from "../roster/clean.ts";
import type { Path } from "../roster/finding.ts";
import { schemaAt } from "../roster/schema/walk.ts";
import { checkShape } from "../roster/shape.ts";
import type { Definition, Fault, Origin } from "./types.ts";

/** Notes a fault at a path below one place. */
export type Report = (path: Path, message: string, severity?: Fault["severity"]) => void;

export function reporter(
  faults: Fault[],
  rule: string,
  origin: Omit<Origin, "path"> & { path?: Path },
): Report {
  const { layer, file, path: base = [] } = origin;
  return (path, message, severity = "error") => {
    faults.push({ rule, severity, message, layer, file, path: [...base, ...path] });
  };
}

/** The value if its shape is right. An unknown key is an error, but does not stop the rest from being judged. */
export function shaped<S extends z.ZodObject>(
  schema: S,
  { layer, file, value }: Definition,
  faults: Fault[],
): z.input<S> | undefined {
  if (value === undefined) return undefined;
  const { problems } = checkShape(schema, value, null);
  for (const { rule, path, message } of problems) reporter(faults, rule, { layer, file })(path, message);
  const hasOnlyUnknownKeys = problems.every(({ path }) => schemaAt(schema, path) === undefined);
  return hasOnlyUnknownKeys ? (clean(value, null).value as z.input<S>) : undefined;
}
