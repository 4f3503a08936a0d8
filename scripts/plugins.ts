// What the build does for the sources, and what it spares the command's start-up.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import * as regexpp from "@eslint-community/regexpp";
import type { Plugin } from "esbuild";
import { renderOptions } from "../src/nix/options.ts";
import { precompileTemplate } from "./precompile-template.ts";

export const templates: Plugin = {
  name: "handlebars",
  setup(bundler): void {
    bundler.onLoad({ filter: /\.hbs$/ }, ({ path }) => ({
      contents: precompileTemplate(readFileSync(path, "utf8")),
    }));
  },
};

/** The option declarations follow from the schema alone, so they are the same for every project. */
export const renderedOptions: Plugin = {
  name: "rendered-options",
  setup(bundler): void {
    bundler.onLoad({ filter: /\/src\/nix\/options\.ts$/ }, () => ({
      contents: `export const renderOptions = () => ${JSON.stringify(renderOptions())};`,
    }));
  },
};

/** Only a roster with a pattern needs its parser, but the rules cannot wait for an `import()`. */
export const patternParser = {
  entryPoints: { regexpp: "@eslint-community/regexpp" },
  plugin: {
    name: "pattern-parser",
    setup(bundler): void {
      bundler.onResolve({ filter: /^@eslint-community\/regexpp$/ }, ({ path, kind }) =>
        kind === "entry-point" ? undefined : { path, namespace: "on-demand" },
      );
      bundler.onResolve({ filter: /./, namespace: "on-demand" }, ({ path }) => ({ path, external: true }));
      const getters = Object.keys(regexpp).map(
        (name) => `get ${name}() { return require("./regexpp.js").${name}; }`,
      );
      bundler.onLoad({ filter: /./, namespace: "on-demand" }, () => ({
        contents: `module.exports = { ${getters.join(", ")} };`,
      }));
    },
  } satisfies Plugin,
};

export const leanLibraries: Plugin = {
  name: "lean-libraries",
  setup(bundler): void {
    // commander loads child_process, and so all of Node's streams, for a kind of subcommand that we do not have.
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer.includes("/node_modules/commander/") ? { path, namespace: "unused" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "module.exports = {};" }));
    // jsonc-parser fills large tables for its formatter, which go when nothing uses that.
    bundler.onResolve({ filter: /^\.\/string-intern$/ }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, `${path}.js`),
      sideEffects: false,
    }));
  },
};
