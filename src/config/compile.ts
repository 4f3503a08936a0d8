// The one loader, for a project and for the user's config. Compiling runs nothing, so trust is decided between the steps.
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseJson } from "../files/json.ts";
import { installedPath } from "../installation.ts";
import { RosterError } from "../roster/finding.ts";
import { isMap } from "../roster/schema/walk.ts";
import type { Bundle } from "./bundle.ts";
import { isCode, type Project, sourceFiles } from "./discover.ts";
import { literalExport } from "./literal.ts";
import { caught, Reader } from "./reader.ts";

export interface Compiled {
  project: Project;
  reader: Reader;
  /** The project's files and all that they import, each with its text or why it has none. */
  texts: ReadonlyMap<string, string | RosterError>;
  /** Each file that is JSON or does not compile, with its value or the `RosterError` that says why it has none. */
  data: ReadonlyMap<string, unknown>;
  /** Each file of code that only spells out data, with that data. It is not in the bundle. */
  literals: ReadonlyMap<string, unknown>;
  /** Absent when there is no other code, and then esbuild was never loaded. */
  bundle: Bundle | RosterError | undefined;
}

/** `$schema` points an editor at our JSON Schema and means nothing to the roster. */
export function withoutSchemaKey(value: unknown): unknown {
  if (!isMap(value)) return value;
  const { $schema: _, ...rest } = value;
  return rest;
}

async function bundleOf(reader: Reader, code: readonly string[]): Promise<Compiled["bundle"]> {
  if (code.length === 0) return undefined;
  return (await import("./bundle.ts")).bundleProject(reader, code).catch(caught);
}

/** The compiler knows a linked file by its real path, which a pin and `--watch` must then know too. */
function isAtOwnPath(path: string): boolean {
  try {
    return realpathSync.native(path) === path;
  } catch {
    // A file that an edit would create must be taken as it will be afterwards.
    return path !== dirname(path) && isAtOwnPath(dirname(path));
  }
}

function literalsAmong(reader: Reader, code: readonly string[]): Map<string, unknown> {
  // A host's copy refuses here, so that it takes no TypeScript rather than some.
  if (code.length > 0) installedPath();
  const literals = new Map<string, unknown>();
  for (const file of code) {
    const text = reader.tryRead(file);
    const value = typeof text === "string" ? literalExport(text) : undefined;
    if (value !== undefined && isAtOwnPath(join(reader.root, file)))
      literals.set(file, withoutSchemaKey(value));
  }
  return literals;
}

/** Decides no trust. A project that is to be run comes from `compileTrusted` or `openProject`. */
export async function compile(project: Project, reader = new Reader(project.root)): Promise<Compiled> {
  const code: string[] = [];
  const data = new Map<string, unknown>();
  for (const file of sourceFiles(project)) {
    reader.tryRead(file);
    try {
      if (isCode(file)) code.push(file);
      else if (file.endsWith(".toml"))
        data.set(file, (await import("./named-files.ts")).readPinned(reader, file));
      else data.set(file, withoutSchemaKey(parseJson(reader.read(file), file)));
    } catch (thrown) {
      data.set(file, caught(thrown));
    }
  }
  const literals = literalsAmong(reader, code);
  const bundleRest = (): Promise<Compiled["bundle"]> =>
    bundleOf(
      reader,
      code.filter((file) => !data.has(file) && !literals.has(file)),
    );

  let bundle = await bundleRest();
  if (bundle instanceof RosterError && bundle.findings.every(({ file }) => code.includes(file ?? ""))) {
    // Without the files that do not compile, the others can still be judged.
    const failure = bundle;
    for (const { file } of failure.findings) data.set(file ?? "", failure);
    const rest = await bundleRest();
    bundle = rest instanceof RosterError ? failure : rest;
  }
  if (bundle !== undefined && !(bundle instanceof RosterError)) {
    // Code may change a value that it imports.
    const imported = bundle.imports.filter(([file = ""]) => literals.delete(file));
    if (imported.length > 0) bundle = await bundleRest();
  }
  return { project, reader, texts: new Map(reader.seen), data, literals, bundle };
}

/** Runs the code. Gives each file's value, or the `RosterError` that says why it has none. */
export async function valuesOf({ project, data, literals, bundle }: Compiled): Promise<Map<string, unknown>> {
  const values = new Map([...data, ...literals]);
  if (bundle === undefined) return values;
  const code = sourceFiles(project).filter((file) => !values.has(file));
  const { evaluateFiles } = await import("./evaluate.ts");
  const exported = bundle instanceof RosterError ? bundle : await evaluateFiles(bundle, code).catch(caught);
  for (const file of code)
    values.set(file, exported instanceof RosterError ? exported : withoutSchemaKey(exported.get(file)));
  return values;
}
