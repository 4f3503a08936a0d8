// Node starts a CommonJS program sooner than an ES module, and loads each further file several times faster. An import
// of a built-in module also runs all its lazy getters, which a `require` does not. But esbuild splits only ES modules.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { type BuildOptions, build, transform } from "esbuild";

const ownUrl = 'const __ownUrl = require("node:url").pathToFileURL(__filename).href;';

// As esbuild prints them.
const chunkImport = /^import \{([^}]*)\} from "\.\/(chunk-\w+\.js)";$/gm;
const exportList = /\nexport \{([^}]*)\};\n$/;
const lazyImport = /\bimport\(("\.\/[^"]+\.js")\)/g;

/** Whether no export is assigned after its declaration, so that importers may keep copies. */
function hasFixedExports(source: string): boolean {
  const names = (exportList.exec(source)?.[1] ?? "").match(/[\w$]+/g) ?? [];
  const assigned = source.matchAll(
    /(?<![\w$.]|(?:var|let|const) )([\w$]+)(?: [-+*/|&?%^]*= |\+\+|--)|(?:\+\+|--)([\w$]+)|[[{]([\w$, .:]+)[\]}] = /g,
  );
  const targets = new Set(
    [...assigned].flatMap(
      (match) =>
        match
          .slice(1)
          .join(" ")
          .match(/[\w$]+/g) ?? [],
    ),
  );
  return !names.some((name) => targets.has(name));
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
  const { code } = await transform(source.replace(lazyImport, "Promise.resolve().then(() => require($1))"), {
    format: "cjs",
    target: "node20.19",
    banner: `"use strict";${source.includes("import.meta.url") ? ownUrl : ""}`,
    define: { "import.meta.url": "__ownUrl" },
    // Less to scan. Names stay, and lines are short, for the sake of stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    logOverride: { "empty-import-meta": "error" },
  });
  return code;
}

/** Builds ES modules, and writes each as CommonJS. */
export async function buildCommonJs(options: BuildOptions): Promise<void> {
  const { outputFiles } = await build({ ...options, banner: {}, write: false });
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
