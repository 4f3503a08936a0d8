import type * as z from "zod";
import { clean } from "../roster/clean.ts";
import type { Path } from "../roster/finding.ts";
import { schemaAt } from "../roster/schema/walk.ts";
import { secretIn } from "../roster/secret-text.ts";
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

/** These files are committed, and on a host they are in the Nix store. */
function reportSecrets(value: unknown, path: Path, report: Report): void {
  const kind = typeof value === "string" ? secretIn(value) : undefined;
  if (kind !== undefined)
    report(path, `this looks like a secret (${kind}); put a reference in the agent's \`secrets\` instead`);
  if (typeof value !== "object" || value === null) return;
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value))
    reportSecrets(inner, [...path, key], report);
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
  const cleaned = clean(value, null).value;
  reportSecrets(cleaned, [], reporter(faults, "secret-in-text", { layer, file }));
  return hasOnlyUnknownKeys ? (cleaned as z.input<S>) : undefined;
}
