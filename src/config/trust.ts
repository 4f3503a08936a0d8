// Decides whether a project may be loaded. Only the user's store and flags have a say.
import { shellWord } from "../files/shell.ts";
import { formatPath, type Path, refuse } from "../roster/finding.ts";
import { agentInputSchema } from "../roster/schema/agent.ts";
import { hints } from "../roster/schema/hints.ts";
import { rosterSchema } from "../roster/schema/roster.ts";
import { bare, childSchema, isMap, type Schema } from "../roster/schema/walk.ts";
import { quote } from "../roster/text.ts";
import { type Compiled, compile } from "./compile.ts";
import { isCode, type Project, sourceFiles } from "./discover.ts";
import { driftFrom, pinOf } from "./pin.ts";
import { type TrustRecord, trustRecord } from "./trust-store.ts";

export { grantTrust } from "./trust-store.ts";

/** For advice only: it does not look at a pin. `compileTrusted` decides what may run. */
export function isTrusted(root: string): boolean {
  return trustRecord(root) !== undefined;
}

const mostToList = 20;

function listed(items: readonly string[]): string {
  const more = items.length > mostToList ? ` and ${items.length - mostToList} more` : "";
  return items.slice(0, mostToList).join(", ") + more;
}

/** The keys of a written value that carry the hint `needsTrust`. An empty map or list names nothing. */
function guardedKeys(schema: Schema | undefined, value: unknown, path: Path): Path[] {
  const entries: [string | number, unknown][] | undefined = Array.isArray(value)
    ? [...value.entries()]
    : isMap(value)
      ? Object.entries(value)
      : undefined;
  if (schema === undefined || entries?.length === 0) return [];
  if (hints.get(bare(schema))?.needsTrust) return [path];
  return (entries ?? []).flatMap(([key, inner]) =>
    guardedKeys(childSchema(schema, key), inner, [...path, key]),
  );
}

/** Most projects have no formula or order, and need not wait for those schemas to be built. */
async function schemaOf(file: string, { configFile }: Project): Promise<Schema> {
  if (file.startsWith("formulas/")) return (await import("../roster/schema/formula.ts")).formulaSchema;
  if (file.startsWith("orders/")) return (await import("../roster/schema/order.ts")).orderFileSchema;
  return file === configFile ? rosterSchema : agentInputSchema;
}

/** Each JSON or TOML file that names commands, endpoints or secrets, with the keys that do. */
export async function guardedData({ project, data }: Compiled): Promise<{ file: string; keys: Path[] }[]> {
  const guarded = [];
  for (const [file, value] of data) {
    const keys = guardedKeys(await schemaOf(file, project), value, []);
    if (keys.length > 0) guarded.push({ file, keys });
  }
  return guarded;
}

function refuseUntrusted(root: string, why: string, file: string | null, command = "roster trust"): never {
  const remedy = `Read it, then run \`${command} -C ${shellWord(root)}\`, or pass --trust for one run`;
  return refuse("trust", `this project is not trusted${why}. ${remedy}`, { file });
}

function demandPin(compiled: Compiled, { path, pins }: TrustRecord): void {
  if (pins === undefined) return;
  const now = pinOf(compiled);
  const [drift = []] = pins
    .map((pin) => driftFrom(pin, now))
    .sort((left, right) => left.length - right.length);
  if (drift.length === 0) return;
  const why = ` as it is now, so nothing of it was run. Since it was pinned, ${listed(drift.map(({ text }) => text))}`;
  refuseUntrusted(path, why, drift[0]?.file ?? null, "roster trust --pin");
}

/** Compiles a project, and refuses unless exactly what was compiled may be used. */
export async function compileTrusted(project: Project, trustOnce = false): Promise<Compiled> {
  if (trustOnce) return compile(project);
  const { root } = project;
  const code = sourceFiles(project).filter(isCode);
  if (code.length > 0) {
    const why = `, so its code was not run: ${listed(code)}. It would run with all your rights`;
    const record = trustRecord(root) ?? refuseUntrusted(root, why, code[0] ?? null);
    const compiled = await compile(project);
    demandPin(compiled, record);
    return compiled;
  }
  const compiled = await compile(project);
  const guarded = await guardedData(compiled);
  if (guarded[0] === undefined) return compiled;
  const places = guarded.flatMap(({ file, keys }) =>
    keys.map((key) => `${quote(formatPath(key))} in ${file}`),
  );
  const format = guarded[0].file.endsWith(".toml") ? "TOML" : "JSON";
  const why = `, and its ${format} names commands, endpoints or secrets: ${listed(places)}`;
  demandPin(compiled, trustRecord(root) ?? refuseUntrusted(root, why, guarded[0].file));
  return compiled;
}
