// Compiles a project's code into one module. None of it runs here.
import { dirname, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { type BuildFailure, build, type Loader, type Message, type Plugin } from "esbuild";
import { readText } from "../files/decode.ts";
import { installedPath } from "../installation.ts";
import { type Finding, failure, RosterError } from "../roster/finding.ts";

export interface Bundle {
  /** An ES module whose default export has, for each file in order, a function that imports it. */
  code: string;
  sourceMap: string;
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

/** Bundling would make every file believe that it lives where the bundle does. Line numbers stay as they are. */
function withOwnLocation(text: string, path: string): string {
  if (!/import\.meta|__dirname|__filename/.test(text)) return text;
  const meta = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path) };
  return `const __rosterMeta = ${JSON.stringify(meta)}; ${text.replace(/^#!/, "//")}`;
}

// The running package answers for `agent-roster`, so a project needs no install of its own.
const libraryPath = installedPath("dist/index.js");
const libraryUrl = pathToFileURL(libraryPath).href;

/** Spells out the library's exports, so that importing another name is reported where it is written. */
async function libraryFacade(): Promise<string> {
  return `export { ${Object.keys(await import(libraryUrl)).join(", ")} } from ${JSON.stringify(libraryUrl)};`;
}

function sourceLoader(root: string): Plugin {
  return {
    name: "agent-roster",
    setup(bundler): void {
      bundler.onLoad({ filter: /\.[cm]?[jt]s$/ }, async ({ path }) => {
        if (path === libraryPath) return { contents: await libraryFacade() };
        const loader: Loader = path.endsWith("ts") ? "ts" : "js";
        return { contents: withOwnLocation(readText(root, relative(root, path)), path), loader };
      });
    },
  };
}

function findingsOf({ detail, location, text }: Message): readonly Finding[] {
  if (detail instanceof RosterError) return detail.findings;
  if (location === null) return [failure("syntax", text)];
  // esbuild counts columns in bytes.
  const column = Buffer.from(location.lineText).subarray(0, location.column).toString().length + 1;
  return [failure("syntax", text, { file: location.file, line: location.line, column })];
}

function isBuildFailure(error: unknown): error is BuildFailure {
  return error instanceof Error && "errors" in error;
}

export async function bundleProject(root: string, files: readonly string[]): Promise<Bundle> {
  const importers = files.map((file) => `() => import(${JSON.stringify(`./${file}`)})`);
  try {
    const { outputFiles } = await build({
      stdin: { contents: `export default [${importers.join(",\n")}];`, resolveDir: root },
      absWorkingDir: root,
      outfile: "roster.mjs",
      write: false,
      bundle: true,
      format: "esm",
      platform: "node",
      target: `node${process.versions.node}`,
      sourcemap: "external",
      sourcesContent: false,
      alias: { "agent-roster": libraryPath },
      external: [libraryUrl],
      loader: { ".md": "text" },
      banner: { js: prelude(root) },
      define: {
        console: "__rosterConsole",
        "import.meta": "__rosterMeta",
        __dirname: "__rosterMeta.dirname",
        __filename: "__rosterMeta.filename",
      },
      logLevel: "silent",
      logLimit: 0,
      logOverride: { "duplicate-object-key": "error" },
      plugins: [sourceLoader(root)],
    });
    const text = (extension: string): string =>
      outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? "";
    return { code: text(".mjs"), sourceMap: text(".map") };
  } catch (error) {
    if (isBuildFailure(error)) throw new RosterError(error.errors.flatMap(findingsOf));
    throw error;
  }
}
