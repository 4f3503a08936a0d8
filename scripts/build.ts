// Builds dist/: the bundled command and library, the one-file command for hosts, type declarations, and the JSON Schemas.

import { chmodSync, existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { execaNode } from "execa";
import * as z from "zod";
import { agentInputSchema } from "../src/roster/schema/agent.ts";
import { rosterSchema } from "../src/roster/schema/roster.ts";
import { settingsSchema } from "../src/roster/schema/settings.ts";
import { besideHook, hookBuild } from "./hook-bundle.ts";
import { hostBundle } from "./host-bundle.ts";
import { precompileTemplate } from "./precompile-template.ts";

const templates: Plugin = {
  name: "handlebars",
  setup(bundler): void {
    bundler.onLoad({ filter: /\.hbs$/ }, ({ path }) => ({
      contents: precompileTemplate(readFileSync(path, "utf8")),
    }));
  },
};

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

async function bundle(folder: string): Promise<void> {
  await build({
    ...common,
    entryPoints: { cli: "src/cli/main.ts", index: "src/index.ts", ...besideHook.entryPoints },
    plugins: [templates, besideHook.plugin],
    outdir: folder,
    // A command loads only the chunks that it needs.
    splitting: true,
  });
  await build({ ...common, ...hookBuild, outdir: folder });
  chmodSync(join(folder, "cli.js"), 0o755);
  writeFileSync(join(folder, "host.mjs"), await hostBundle(common));
}

async function declarations(folder: string): Promise<void> {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  await execaNode(tsc, ["-p", "tsconfig.build.json", "--outDir", join(folder, "types")], {
    stdio: "inherit",
  });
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
