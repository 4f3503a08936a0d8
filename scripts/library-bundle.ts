// The library is an ES module in front of the command's own files, so that a config shares their classes and state.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";

const withoutOperations: Plugin = {
  name: "without-operations",
  setup(bundler): void {
    bundler.onResolve({ filter: /./ }, ({ kind }) =>
      kind === "dynamic-import" ? { external: true } : undefined,
    );
  },
};

/** Writes index.mjs, and host-library.mjs, which `gen` bundles with a project's handlers. */
export async function libraryBundles(common: BuildOptions, folder: string): Promise<void> {
  const { metafile } = await build({
    ...common,
    entryPoints: ["src/index.ts"],
    outfile: join(folder, "host-library.mjs"),
    banner: {},
    metafile: true,
    plugins: [withoutOperations],
  });
  const names = Object.values(metafile.outputs).flatMap(({ exports }) => exports);
  const library = 'process.getBuiltinModule("node:module").createRequire(import.meta.url)("./library.js")';
  writeFileSync(join(folder, "index.mjs"), `export const { ${names.join(", ")} } = ${library};\n`);
}
