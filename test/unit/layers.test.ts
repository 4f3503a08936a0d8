// The tables of docs/architecture.md are the rule: a folder imports only from earlier rows.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { repository } from "../support/tiers.ts";

const source = join(repository, "src");
const page = readFileSync(join(repository, "docs/architecture.md"), "utf8");
const rows = [...page.matchAll(/^\| ((?:`[\w/]+\/`(?:, )?)+) \|/gm)].map(([, cell]) => cell.match(/[\w/]+/g));

/** A config's type names the extension points, and those name what they hand to a handler. No code follows them. */
const typesFromAbove = ["roster/define.ts", "extensions/points.ts"];

const files = readdirSync(source, { recursive: true, encoding: "utf8" }).filter((file) =>
  /\/.*\.ts$/.test(file),
);
const folderOf = (file: string) => rows.flat().find((folder) => file.startsWith(folder));
const rowOf = (file: string) => rows.findIndex((row) => row.includes(folderOf(file)));

function importsOf(file: string) {
  const text = readFileSync(join(source, file), "utf8");
  return [...text.matchAll(/(?:(?:im|ex)port (type )?[^;"]*?from |import\()"(\.[^"]+)"/g)].map(
    ([, type, path]) => ({
      path: join(dirname(file), path),
      isType: type !== undefined,
    }),
  );
}

test("every folder has its row", () => {
  expect(files.length).toBeGreaterThan(300);
  expect(files.filter((file) => folderOf(file) === undefined)).toEqual([]);
});

test("imports point only to earlier rows", () => {
  const upward = files.flatMap((file) =>
    importsOf(file)
      .filter(({ isType }) => !(isType && typesFromAbove.includes(file)))
      .filter(({ path }) => folderOf(path) !== folderOf(file) && rowOf(path) >= rowOf(file))
      .map(({ path }) => `${file} -> ${path}`),
  );
  expect(upward).toEqual([]);
});

test("the rules, the plans and the team's work reach no file, socket or process themselves", () => {
  const pure = ["roster/", "formulas/", "graph/", "runtime/work/", "runtime/beads/", "runtime/patrol/"];
  const effects = /from "(node:(fs|net|child_process|http)[\w/]*|execa)"/;
  const reaching = files.filter(
    (file) => pure.includes(folderOf(file)) && effects.test(readFileSync(join(source, file), "utf8")),
  );
  expect(reaching).toEqual([]);
});
