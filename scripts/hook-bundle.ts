// `roster hook` starts on every tool call, and each file that Node loads costs it time. So its usual path is one file.
import type { BuildOptions, Plugin } from "esbuild";

/** Leaves an import of a source file to the built file of this name. */
function builtApart(source: RegExp, file: string): Plugin {
  return {
    name: file,
    setup(bundler): void {
      bundler.onResolve({ filter: source }, () => ({ path: `./${file}`, external: true }));
    },
  };
}

/** In one file every import is at the top, so each built-in module is loaded only when its importer runs. */
const lazyBuiltIns: Plugin = {
  name: "lazy-built-ins",
  setup(bundler): void {
    bundler.onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: "built-in" }));
    bundler.onLoad({ filter: /./, namespace: "built-in" }, ({ path }) => ({
      // Even so, crypto is slow to load, and many calls hash nothing.
      contents:
        path === "node:crypto"
          ? `export const hash = (...args) => process.getBuiltinModule("${path}").hash(...args);`
          : `module.exports = process.getBuiltinModule("${path}");`,
    }));
  },
};

/** For the command's own build. Loading a project stays there, to share its state with the library. */
export const besideHook = {
  entryPoints: { "hook-prepare": "src/hook/prepare.ts" },
  plugin: builtApart(/\/hook\/shortcut\.ts$/, "hook.js"),
};

export const hookBuild: BuildOptions = {
  entryPoints: { hook: "src/hook/shortcut.ts" },
  plugins: [builtApart(/^\.\/prepare\.ts$/, "hook-prepare.js"), lazyBuiltIns],
};
