// The one loader, for a project and for the user's config. Compiling runs nothing, so trust is decided between the steps.
import { parseJson } from "../files/json.ts";
import { RosterError } from "../roster/finding.ts";
import { isMap } from "../roster/schema/walk.ts";
import type { Bundle } from "./bundle.ts";
import { isCode, type Project, sourceFiles } from "./discover.ts";
import { caught, Reader } from "./reader.ts";

export interface Compiled {
  project: Project;
  reader: Reader;
  /** The project's files and all that they import, each with its text or why it has none. */
  texts: ReadonlyMap<string, string | RosterError>;
  /** Each file that is not in the bundle, with its value or the `RosterError` that says why it has none. */
  data: ReadonlyMap<string, unknown>;
  /** Absent when there is no code, and then esbuild was never loaded. */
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
  let bundle = await bundleOf(reader, code);
  if (bundle instanceof RosterError && bundle.findings.every(({ file }) => code.includes(file ?? ""))) {
    // Without the files that do not compile, the others can still be judged.
    const failure = bundle;
    for (const { file } of failure.findings) data.set(file ?? "", failure);
    const rest = await bundleOf(
      reader,
      code.filter((file) => !data.has(file)),
    );
    bundle = rest instanceof RosterError ? failure : rest;
  }
  return { project, reader, texts: new Map(reader.seen), data, bundle };
}

/** Runs the code. Gives each file's value, or the `RosterError` that says why it has none. */
export async function valuesOf({ project, data, bundle }: Compiled): Promise<Map<string, unknown>> {
  const values = new Map(data);
  if (bundle === undefined) return values;
  const code = sourceFiles(project).filter((file) => !data.has(file));
  const { evaluateFiles } = await import("./evaluate.ts");
  const exported = bundle instanceof RosterError ? bundle : await evaluateFiles(bundle, code).catch(caught);
  for (const file of code)
    values.set(file, exported instanceof RosterError ? exported : withoutSchemaKey(exported.get(file)));
  return values;
}
