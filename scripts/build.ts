// Builds dist/: the bundled command and library, the one-file command for hosts, type declarations, and the JSON Schemas.

import { chmodSync, existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { BuildOptions } from "esbuild";
import { execaNode } from "execa";
import * as z from "zod";
import { agentInputSchema } from "../src/roster/schema/agent.ts";
import { rosterSchema } from "../src/roster/schema/roster.ts";
import { settingsSchema } from "../src/roster/schema/settings.ts";
import { buildCommonJs } from "./commonjs.ts";
import { besideHook, hookBuild } from "./hook-bundle.ts";
import { hostBundle } from "./host-bundle.ts";
import { libraryBundles } from "./library-bundle.ts";
import { leanLibraries, patternParser, renderedOptions, templates } from "./plugins.ts";
import { programInOneFile } from "./program-bundle.ts";

const common: BuildOptions = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // esbuild has a native binary; ts-morph is large and rarely needed.
  external: ["esbuild", "ts-morph"],
  // The default build of jsonc-parser hides its imports from a bundler.
  mainFields: ["module", "main"],
  banner: {
    js: 'import { createRequire as __require_ } from "node:module"; const require = __require_(import.meta.url);',
  },
  plugins: [templates],
  logLevel: "warning",
};

function declareType(folder: string, type: "commonjs" | "module"): void {
  writeFileSync(join(folder, "package.json"), `{ "type": "${type}" }\n`);
}

async function bundle(folder: string): Promise<void> {
  await buildCommonJs({
    ...common,
    entryPoints: {
      cli: "src/cli/main.ts",
      library: "src/index.ts",
      ...besideHook.entryPoints,
      ...patternParser.entryPoints,
    },
    plugins: [
      templates,
      leanLibraries,
      renderedOptions,
      besideHook.plugin,
      patternParser.plugin,
      programInOneFile,
    ],
    outdir: folder,
    // A command loads only the chunks that it needs.
    splitting: true,
  });
  await buildCommonJs({ ...common, ...hookBuild, outdir: folder });
  await libraryBundles(common, folder);
  declareType(folder, "commonjs");
  chmodSync(join(folder, "cli.js"), 0o755);
  writeFileSync(join(folder, "host.mjs"), await hostBundle(common));
}

async function declarations(folder: string): Promise<void> {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  await execaNode(tsc, ["-p", "tsconfig.build.json", "--outDir", join(folder, "types")], {
    stdio: "inherit",
  });
  declareType(join(folder, "types"), "module");
}

function jsonSchemas(folder: string): void {
  for (const [name, schema] of Object.entries({
    roster: rosterSchema,
    agent: agentInputSchema,
    config: settingsSchema,
  })) {
    const inFile = (schema as z.ZodObject).extend({ $schema: z.string().optional() });
    const json = z.toJSONSchema(inFile, { io: "input", target: "draft-7" });
    writeFileSync(join(folder, `${name}.schema.json`), `${JSON.stringify(json, null, 2)}\n`);
  }
}

// Built aside and swapped in, so that a failed build leaves the last good one.
const staging = mkdtempSync(".dist-");
try {
  const next = join(staging, "next");
  await Promise.all([bundle(next), declarations(next)]);
  jsonSchemas(next);
  if (existsSync("dist")) renameSync("dist", join(staging, "previous"));
  renameSync(next, "dist");
} finally {
  rmSync(staging, { recursive: true, force: true });
}
