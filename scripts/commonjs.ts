// Node starts a CommonJS program sooner than an ES module, and loads each further file several times faster. An import
// of a built-in module also runs all its lazy getters, which a `require` does not. But esbuild splits only ES modules.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { type BuildOptions, build, type Metafile, transform } from "esbuild";

const ownUrl = 'const __ownUrl = require("node:url").pathToFileURL(__filename).href;';

// As esbuild prints them. Only the licences of libraries follow the exports.
const chunkImport = /^import \{([^}]*)\} from "\.\/(chunk-\w+\.js)";$/gm;
const bareImport = /^import "\.\/(chunk-\w+\.js)";$/gm;
const exportList = /\nexport \{([^}]*)\};\n(?=$|\/\*!)/;
const lazyImport = /\bimport\("\.\/([^"]+\.js)"\)/g;

/** A name before an assigning operator, after `++` or `--`, or in a pattern that is assigned to. */
const assignment =
  /(?<![\w$.]|(?:var|let|const) )([\w$]+)(?: (?:[-+*/|&?%^]*|<<|>>>?)= |\+\+|--)|(?:\+\+|--)([\w$]+)|[[{]([\w$, .:]+)[\]}] = /g;

function namesIn(text: string): string[] {
  return text.match(/[\w$]+/g) ?? [];
}

function listedExports(source: string): string[] {
  return exportList.exec(source)?.[1]?.split(",") ?? [];
}

/** Throws unless the patterns find just what esbuild says that it wrote. A miss would leave a slow or a stale import. */
export function confirmPatterns(
  name: string,
  source: string,
  { imports, exports }: Metafile["outputs"][string],
): void {
  const confirm = (what: string, found: string[], written: string[]): void => {
    const [ours, theirs] = [found, written].map((names) => [...new Set(names)].sort().join(", "));
    if (ours === theirs) return;
    throw new Error(
      `the patterns of scripts/commonjs.ts find the ${what} [${ours}] in ${name}, but it has [${theirs}]`,
    );
  };
  const matched = (pattern: RegExp): string[] =>
    [...source.matchAll(pattern)].map((match) => match.at(-1) ?? "");
  const ownFiles = (kind: string): string[] =>
    imports
      .filter((it) => it.kind === kind && (!it.external || it.path.startsWith("./")))
      .map(({ path }) => basename(path));

  confirm(
    "exports",
    listedExports(source).flatMap((item) => namesIn(item).slice(-1)),
    exports,
  );
  const chunks = ownFiles("import-statement").filter((file) => file.startsWith("chunk-"));
  confirm("imports", [...matched(chunkImport), ...matched(bareImport)], chunks);
  confirm("lazy imports", matched(lazyImport), ownFiles("dynamic-import"));
}

/** Whether no export is assigned after its declaration, so that importers may keep copies. */
function hasFixedExports(source: string): boolean {
  const assigned = new Set(
    [...source.matchAll(assignment)].flatMap((match) => namesIn(match.slice(1).join(" "))),
  );
  return !listedExports(source)
    .flatMap(namesIn)
    .some((name) => assigned.has(name));
}

/** esbuild would make a getter of each export, which costs as much as loading the file. */
function withPlainExports(name: string, source: string, fixed: ReadonlySet<string>): string {
  const importing = source.replace(chunkImport, (whole, names: string, chunk: string) =>
    fixed.has(chunk) ? `const {${names.replaceAll(" as ", ": ")}} = require("./${chunk}");` : whole,
  );
  if (!fixed.has(name)) return importing;
  return importing.replace(
    exportList,
    (_, names: string) => `\nmodule.exports = {${names.replace(/([\w$]+) as ([\w$]+)/g, "$2: $1")}};\n`,
  );
}

async function asCommonJs(source: string): Promise<string> {
  // Only our own files: a config, for one, is an ES module.
  const { code } = await transform(
    source.replace(lazyImport, 'Promise.resolve().then(() => require("./$1"))'),
    {
      format: "cjs",
      target: "node20.19",
      banner: `"use strict";${source.includes("import.meta.url") ? ownUrl : ""}`,
      define: { "import.meta.url": "__ownUrl" },
      // Less to scan. Names stay, and lines are short, for the sake of stack traces.
      minifyWhitespace: true,
      minifySyntax: true,
      lineLimit: 200,
      logOverride: { "empty-import-meta": "error" },
    },
  );
  return code;
}

/** Builds ES modules, and writes each as CommonJS. */
export async function buildCommonJs(options: BuildOptions): Promise<void> {
  const { outputFiles, metafile } = await build({ ...options, banner: {}, write: false, metafile: true });
  const sources = new Map(outputFiles.map(({ path, text }) => [path, text]));
  for (const [path, written] of Object.entries(metafile.outputs))
    confirmPatterns(basename(path), sources.get(resolve(path)) ?? "", written);
  const fixed = new Set(
    outputFiles.filter(({ text }) => hasFixedExports(text)).map(({ path }) => basename(path)),
  );
  await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const code = await asCommonJs(withPlainExports(basename(path), text, fixed));
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, code);
    }),
  );
}
