// Runs trusted code.
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { attempt } from "../files/system-error.ts";
import { failure, type Location, RosterError } from "../roster/finding.ts";
import type { Bundle } from "./bundle.ts";
import { contained } from "./contain.ts";

type Importer = () => Promise<{ default?: unknown }>;

const helpers: Record<string, string> = {
  roster: "defineRoster",
  agents: "defineAgent",
  config: "defineConfig",
  formulas: "defineFormula",
  orders: "defineOrder",
};

async function importBundle({ code }: Bundle): Promise<{ importers: Importer[]; url: string }> {
  const folder = attempt("write in", tmpdir(), () => mkdtempSync(join(realpathSync(tmpdir()), "roster-")));
  try {
    const path = join(folder, "project.mjs");
    attempt("write", path, () => writeFileSync(path, code));
    const url = pathToFileURL(path).href;
    return { importers: (await import(url)).default, url };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The innermost frame of the stack that is in the project's own files. */
function thrownAt(thrown: unknown, url: string, map: SourceMap): Location | undefined {
  const frames = (thrown instanceof Error ? (thrown.stack ?? "") : "").split(`${url}:`).slice(1);
  for (const frame of frames) {
    const [line = 0, column = 0] = frame.split(":").map((number) => Number.parseInt(number, 10));
    const entry = map.findEntry(line - 1, column - 1);
    if (!("originalSource" in entry) || entry.generatedLine !== line - 1) continue;
    const file = decodeURIComponent(entry.originalSource);
    if (/node_modules\/|^<stdin>$/.test(file)) continue;
    return { file, line: entry.originalLine + 1, column: entry.originalColumn + 1 };
  }
  return undefined;
}

/** Each file's default export, or the `RosterError` that says why it has none. One failure hides no other. */
export async function evaluateFiles(bundle: Bundle, files: readonly string[]): Promise<Map<string, unknown>> {
  const { importers, url } = await importBundle(bundle).catch((error: unknown) => {
    if (error instanceof RosterError) throw error;
    throw new RosterError([failure("load", `the config's code could not be loaded: ${String(error)}`)]);
  });
  let map: SourceMap | undefined;
  const exported = new Map<string, unknown>();
  for (const [at, file] of files.entries()) {
    const top = { file, line: 1, column: 1 };
    try {
      const value = await contained(async () => (await importers[at]?.())?.default);
      const helper = helpers[file.split(/[./]/)[0] ?? ""];
      const message = `the file has no default export; write \`export default ${helper}({ ... })\``;
      exported.set(file, value === undefined ? new RosterError([failure("load", message, top)]) : value);
    } catch (thrown) {
      // `loadJson` knows the place in its own file better than the stack does.
      if (thrown instanceof RosterError && thrown.findings[0]?.file) {
        exported.set(file, thrown);
        continue;
      }
      map ??= new SourceMap(JSON.parse(bundle.sourceMap));
      const message = `loading ${file} threw ${thrown instanceof Error ? String(thrown) : inspect(thrown)}`;
      exported.set(file, new RosterError([failure("load", message, thrownAt(thrown, url, map) ?? top)]));
    }
  }
  return exported;
}
