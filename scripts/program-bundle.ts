// Every command goes through the command table, which shares a constant or two with each of many files. Split as the
// rest is, it would load them all. So it gets copies of its own, which land in one file.
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Plugin } from "esbuild";

const namespace = "program";

/** A variable, a class or an instance must exist once. */
function mayHaveState(path: string): boolean {
  return (
    path.endsWith(".ts") &&
    /^(export )?(let |class |const .* = (new |Symbol\(|\[\];|\{\};))/m.test(readFileSync(path, "utf8"))
  );
}

export const programInOneFile: Plugin = {
  name: namespace,
  setup(bundler): void {
    bundler.onResolve({ filter: /^\.\/program\.ts$/ }, ({ importer, resolveDir }) =>
      importer.endsWith("/src/cli/main.ts") ? { path: `${resolveDir}/program.ts`, namespace } : undefined,
    );
    bundler.onResolve({ filter: /./, namespace }, async ({ path, kind, resolveDir }) => {
      if (kind === "dynamic-import") return undefined;
      const found = await bundler.resolve(path, { kind, resolveDir });
      const isCopied = found.errors.length === 0 && !found.external && !mayHaveState(found.path);
      return isCopied ? { path: found.path, namespace } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: readFileSync(path),
      loader: "default",
      resolveDir: dirname(path),
    }));
  },
};
