// Compiles a project's code into one module. None of it runs here.
import { dirname, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import {
  type BuildFailure,
  build,
  type Loader,
  type Message,
  type Metafile,
  type Plugin,
  type ResolveResult,
} from "esbuild";
import { installedPath } from "../installation.ts";
import { type Finding, failure, RosterError } from "../roster/finding.ts";
import { sortedEntries } from "../roster/text.ts";
import { importCandidates } from "./discover.ts";
import type { Reader } from "./reader.ts";

export interface Bundle {
  /** An ES module whose default export has, for each file in order, a function that imports it. */
  code: string;
  sourceMap: string;
  /** Each file, followed by those that its imports lead to. */
  imports: string[][];
}

// Packages may call `require`. A config's `console.log` must not land in a command's JSON.
function prelude(root: string): string {
  return [
    'import { createRequire as __rosterRequire } from "node:module";',
    `const require = __rosterRequire(${JSON.stringify(`${root}/`)});`,
    'import { Console as __RosterConsole } from "node:console";',
    "const __rosterConsole = new __RosterConsole(process.stderr);",
  ].join(" ");
}

export const ownMeta = {
  console: "__rosterConsole",
  "import.meta": "__rosterMeta",
  __dirname: "__rosterMeta.dirname",
  __filename: "__rosterMeta.filename",
};

/** Bundling would make every file believe that it lives where the bundle does. Line numbers stay as they are. */
export function withOwnLocation(text: string, path: string): string {
  if (!/import\.meta|__dirname|__filename/.test(text)) return text;
  const meta = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path) };
  return `const __rosterMeta = ${JSON.stringify(meta)}; ${text.replace(/^#!/, "//")}`;
}

// The running package answers for `agent-roster`, so a project needs no install of its own.
const libraryPath = installedPath("dist/index.mjs");
const libraryUrl = pathToFileURL(libraryPath).href;

/** Spells out the library's exports, so that importing another name is reported where it is written. */
async function libraryFacade(): Promise<string> {
  return `export { ${Object.keys(await import(libraryUrl)).join(", ")} } from ${JSON.stringify(libraryUrl)};`;
}

export function loaderOf(path: string): Loader {
  if (/\.[cm]?ts$/.test(path)) return "ts";
  return /\.[cm]?js$/.test(path) ? "js" : "default";
}

/** Every file goes through the reader, so esbuild compiles no text that was not hashed. */
function sourceLoader(reader: Reader): Plugin {
  return {
    name: "agent-roster",
    setup(bundler): void {
      bundler.onLoad({ filter: /./, namespace: "file" }, async ({ path }) => {
        if (path === libraryPath) return { contents: await libraryFacade() };
        const [text, loader] = [reader.read(relative(reader.root, path)), loaderOf(path)];
        return { contents: loader === "default" ? text : withOwnLocation(text, path), loader };
      });
    },
  };
}

/** Finds the files that an edit would create, which are not on disk yet. */
function overlayResolver({ root, overlay }: Reader): Plugin {
  return {
    name: "overlay",
    setup(bundler): void {
      if (overlay.size === 0) return;
      bundler.onResolve({ filter: /^\./ }, ({ path, resolveDir }) => {
        const file = importCandidates(relative(root, resolve(resolveDir, path))).find((name) =>
          overlay.get(name),
        );
        return file === undefined ? undefined : { path: resolve(root, file) };
      });
    },
  };
}

/** A config with no zod of its own gets ours. */
export function zodFallback({ inline = false } = {}): Plugin {
  return {
    name: "zod",
    setup(bundler): void {
      bundler.onResolve({ filter: /^zod($|\/)/ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (pluginData === zodFallback) return undefined;
        const from = (folder: string): Promise<ResolveResult> =>
          bundler.resolve(path, { kind, resolveDir: folder, pluginData: zodFallback });
        if ((await from(resolveDir)).errors.length === 0) return undefined;
        const ours = await from(installedPath());
        if (ours.errors.length > 0) return undefined;
        if (inline) return ours;
        return { path: kind === "require-call" ? ours.path : pathToFileURL(ours.path).href, external: true };
      });
    },
  };
}

function importsOf({ inputs }: Metafile, root: string): string[][] {
  const library = relative(root, libraryPath);
  return sortedEntries(inputs)
    .filter(([file]) => file !== library)
    .map(([file, { imports }]) => [
      file,
      ...imports.filter(({ path, external }) => !external && path !== library).map(({ path }) => path),
    ]);
}

export function findingsOf({ detail, location, text }: Message): readonly Finding[] {
  if (detail instanceof RosterError) return detail.findings;
  if (location === null) return [failure("syntax", text)];
  // esbuild counts columns in bytes.
  const column = Buffer.from(location.lineText).subarray(0, location.column).toString().length + 1;
  return [failure("syntax", text, { file: location.file, line: location.line, column })];
}

export function isBuildFailure(error: unknown): error is BuildFailure {
  return error instanceof Error && "errors" in error;
}

export async function bundleProject(reader: Reader, files: readonly string[]): Promise<Bundle> {
  const { root } = reader;
  const importers = files.map((file) => `() => import(${JSON.stringify(`./${file}`)})`);
  try {
    const { outputFiles, metafile } = await build({
      stdin: { contents: `export default [${importers.join(",\n")}];`, resolveDir: root },
      absWorkingDir: root,
      outfile: "roster.mjs",
      write: false,
      bundle: true,
      metafile: true,
      format: "esm",
      platform: "node",
      target: `node${process.versions.node}`,
      sourcemap: "external",
      sourcesContent: false,
      alias: { "agent-roster": libraryPath },
      external: [libraryUrl],
      loader: { ".md": "text" },
      banner: { js: prelude(root) },
      define: ownMeta,
      logLevel: "silent",
      logLimit: 0,
      logOverride: { "duplicate-object-key": "error" },
      plugins: [overlayResolver(reader), zodFallback(), sourceLoader(reader)],
    });
    const text = (extension: string): string =>
      outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? "";
    return { code: text(".mjs"), sourceMap: text(".map"), imports: importsOf(metafile, root) };
  } catch (error) {
    if (isBuildFailure(error)) throw new RosterError(error.errors.flatMap(findingsOf));
    throw error;
  }
}
