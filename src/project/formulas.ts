// Formulas for people to look at. TOML is only read, so it needs no controller, no project and no trust.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { definitionsOn, findingsOn, readShelf, type Shelf } from "../config/definitions.ts";
import { definitionsAmong, discoverProject, findProjectRoot, isCode } from "../config/discover.ts";
import { examineProject, type ProjectOptions } from "../config/load.ts";
import { Reader } from "../config/reader.ts";
import { isTrusted } from "../config/trust.ts";
import { userShelves } from "../config/workflows.ts";
import { attempt } from "../files/system-error.ts";
import { formulaResolver } from "../formulas/resolve.ts";
import type { Definition, Fault, Formula, Layer } from "../formulas/types.ts";
import { type Finding, failure, RosterError, refuse } from "../roster/finding.ts";
import { suggester } from "../roster/suggest.ts";
import { quote } from "../roster/text.ts";

export interface Viewed {
  formulas: Formula[];
  findings: Finding[];
}

/** The project's formulas. Its code runs only when it has formulas in code and is trusted. */
async function projectShelves(options: ProjectOptions): Promise<Shelf[]> {
  const directory = options.directory ?? ".";
  if (findProjectRoot(directory) === undefined) return [];
  const { root, workflowFiles = [] } = discoverProject(directory);
  const files = workflowFiles.filter((file) => file.startsWith("formulas/"));
  if (files.some(isCode) && (options.trust || isTrusted(root))) {
    const { reader, workflows } = (await examineProject(options)).sources;
    return [{ layer: "project", reader, values: new Map(files.map((file) => [file, workflows?.get(file)])) }];
  }
  return [await withoutCode("project", new Reader(root), files)];
}

async function withoutCode(layer: Layer, reader: Reader, files: readonly string[]): Promise<Shelf> {
  const shelf = await readShelf(
    layer,
    reader,
    files.filter((file) => !isCode(file)),
  );
  const why =
    "this formula is code, which was not run. Read it, then run `roster trust` in its project or pass --trust";
  const unread = files
    .filter(isCode)
    .map((file) => [file, new RosterError([failure("trust", why, { file })])] as const);
  return { ...shelf, values: new Map([...unread, ...shelf.values]) };
}

async function allShelves(options: ProjectOptions): Promise<Shelf[]> {
  return [...(await userShelves()), ...(await projectShelves(options))];
}

/** Resolves the chosen definitions, and reports on no file that they do not use. */
async function view(
  shelves: readonly Shelf[],
  choose: (byName: ReadonlyMap<string, Definition>, all: readonly Definition[]) => Definition[],
): Promise<Viewed> {
  const all = shelves.flatMap(definitionsOn).filter(({ file }) => !file.startsWith("orders/"));
  const byName = new Map(all.map((it) => [it.name, it]));
  const ofProject = new Map([...byName].filter(([, { layer }]) => layer === "project"));
  const faults: Fault[] = [];
  const used: Definition[] = [];
  const resolveOne = formulaResolver(
    (child) => {
      used.push(child);
      return child.layer === "project" ? ofProject : byName;
    },
    { faults },
  );
  const formulas = choose(byName, all).flatMap((definition) => resolveOne(definition) ?? []);
  const findings: Finding[] = [];
  for (const shelf of shelves) {
    const values = [...shelf.values].filter(([file]) =>
      used.some((it) => it.layer === shelf.layer && it.file === file),
    );
    findings.push(...(await findingsOn({ ...shelf, values: new Map(values) }, faults)));
  }
  return { formulas, findings };
}

export async function listFormulas(options: ProjectOptions): Promise<Viewed> {
  return view(await allShelves(options), (byName) => [...byName.values()]);
}

/** Parents are looked for beside the file, and then in the layers. */
async function viewFile(path: string, options: ProjectOptions): Promise<Viewed> {
  const folder = attempt("open", dirname(path), () => realpathSync(dirname(path)));
  const root = findProjectRoot(folder);
  const file = root === undefined ? "" : relative(root, join(folder, basename(path)));
  if (
    root !== undefined &&
    discoverProject(root).workflowFiles?.includes(file) &&
    file.startsWith("formulas/")
  )
    return withFullPaths(
      root,
      await view(await projectShelves({ ...options, directory: root }), (_, all) =>
        all.filter((it) => it.file === file),
      ),
    );
  const own = basename(path);
  const siblings = definitionsAmong(attempt("read", folder, () => readdirSync(folder))).filter(
    (it) => it !== own && !isCode(it),
  );
  const [reader, files] = [new Reader(folder), [...siblings, own]];
  const shelf = await (options.trust ? readShelf : withoutCode)("beside", reader, files);
  const over = (below: readonly Shelf[]): Promise<Viewed> =>
    view([...below, shelf], (_, all) => all.filter((it) => it.layer === "beside" && it.file === own));
  const alone = await over([]);
  const lacksParent = alone.formulas.length === 0 && alone.findings.some(({ path }) => path[0] === "extends");
  return lacksParent ? over(await allShelves(options)) : alone;
}

function withFullPaths(root: string, { formulas, findings }: Viewed): Viewed {
  return { formulas, findings: findings.map((it) => ({ ...it, file: it.file && resolve(root, it.file) })) };
}

/** `subject` is a formula's name, or a path from `workspace`. Has no formula when it cannot be read. */
export async function viewFormula(
  subject: string,
  workspace: string,
  options: ProjectOptions,
): Promise<Viewed> {
  if (subject.includes("/") || subject.endsWith(".toml") || isCode(subject)) {
    const path = [resolve(workspace, subject), resolve(subject)].find((it) => existsSync(it));
    return viewFile(path ?? refuse("file", "there is no such file", { file: subject }), options);
  }
  return view(await allShelves(options), (byName) => [
    byName.get(subject) ??
      refuse("name", `there is no formula ${quote(subject)}; ${suggester([...byName.keys()])(subject)}`),
  ]);
}
