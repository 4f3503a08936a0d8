// The build rewrites esbuild's output by pattern, so these run the installed esbuild.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildCommonJs, confirmPatterns } from "../../scripts/commonjs.ts";
import { temporaryFolder } from "../support/cli.ts";

/** Builds two entries that share a chunk, and loads the first. */
async function built(shared: string) {
  const folder = temporaryFolder();
  const entry = 'import { value, change } from "./shared.mjs"; export const after = () => (change(), value);';
  const sources = {
    shared,
    first: `${entry} export const lazily = () => import("./second.mjs");`,
    second: entry,
  };
  for (const [name, text] of Object.entries(sources)) writeFileSync(join(folder, `${name}.mjs`), text);
  writeFileSync(join(folder, "package.json"), "{}");
  const entryPoints = [join(folder, "first.mjs"), join(folder, "second.mjs")];
  await buildCommonJs({ entryPoints, outdir: folder, bundle: true, splitting: true, format: "esm" });
  return createRequire(import.meta.url)(join(folder, "first.js"));
}

test.each([
  "value = 2",
  "value += 1",
  "value &&= 2",
  "value <<= 1",
  "value++",
  "++value",
  "[value] = [2]",
  "({ value } = { value: 2 })",
])("an importer sees `%s`", async (statement) => {
  const { after } = await built(`export let value = 1; export function change() { ${statement}; }`);
  expect(after()).toBe(2);
});

test("an importer sees a change in a chunk that ends with a licence", async () => {
  const { after } = await built("/*! MIT */ export let value = 1; export function change() { value = 2; }");
  expect(after()).toBe(2);
});

test("exports that never change are plain values, and a lazy import gives them too", async () => {
  const { lazily } = await built("export const value = 1; export function change() {}");
  const second = await lazily();
  expect(Object.getOwnPropertyDescriptor(second, "after")?.value()).toBe(1);
});

test.each([
  ["exports", "let a;\nexport{a};\n", { exports: ["a"] }],
  [
    "imports",
    'import{a}from"./chunk-A.js";\n',
    { imports: [{ path: "chunk-A.js", kind: "import-statement" }] },
  ],
  ["lazy imports", "import(`./b.js`);\n", { imports: [{ path: "b.js", kind: "dynamic-import" }] }],
])("%s that are printed in another way fail the build", (what, source, written) => {
  const output = { imports: [], exports: [], ...written } as never;
  expect(() => confirmPatterns("a.js", source, output)).toThrow(`find the ${what} [] in a.js`);
});
