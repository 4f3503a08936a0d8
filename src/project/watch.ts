// Repeats work whenever a project's sources change.
import { type FSWatcher, watch } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { agentsFolder, discoverProject, workflowFolders } from "../config/discover.ts";
import { openProject, type ProjectOptions } from "../config/load.ts";
import { caught } from "../config/reader.ts";
import { attempt, unlessMissing } from "../files/system-error.ts";

/** An editor saves in several steps, and git changes many files at once. */
const quietMs = 80;
/** What a config may come to import or read. A log or an editor's swap file is none of them. */
const mayBeSource = /^[^.#].*\.([cm]?[jt]s|jsonc?|md|toml)$/;

/** Found without running anything. A project that cannot be opened is left for the work to report. */
async function importedFiles(options: ProjectOptions): Promise<string[]> {
  try {
    const { project, texts } = await openProject(options);
    const files = [...texts.keys()].filter((file) => !file.split(sep).includes("node_modules"));
    return files.map((file) => resolve(project.root, file));
  } catch (thrown) {
    caught(thrown);
    return [];
  }
}

/** A folder that is removed and made again is seen only from the one above it. */
function foldersAbove(root: string, path: string): string[] {
  const folder = dirname(path);
  return folder === root || relative(root, folder).startsWith("..")
    ? [folder]
    : [folder, ...foldersAbove(root, folder)];
}

/** Never ends. `work` returns the files that it keeps up to date, relative to the project: those start no new round. */
export async function watchProject(options: ProjectOptions, work: () => Promise<string[]>): Promise<never> {
  const { root } = discoverProject(options.directory ?? ".");
  const folders = new Set([root, ...[agentsFolder, ...workflowFolders].map((it) => join(root, it))]);
  const [sources, outputs, changed] = [new Set<string>(), new Set<string>(), new Set<string>()];
  let watchers: FSWatcher[] = [];
  let wake = (): void => {};

  // Folders rather than files, since many editors save by replacing the file.
  const open = (folder: string): FSWatcher =>
    watch(folder, (_, name) => {
      changed.add(name === null ? folder : join(folder, name));
      wake();
    }).unref();
  const watchAgain = (): void => {
    for (const watcher of watchers) watcher.close();
    watchers = [...folders].flatMap((it) => attempt("watch", it, () => unlessMissing(() => open(it))) ?? []);
  };
  const matters = (path: string): boolean =>
    !outputs.has(path) && (sources.has(path) || folders.has(path) || mayBeSource.test(basename(path)));

  for (;;) {
    changed.clear();
    watchAgain();
    const known = folders.size;
    for (const file of await importedFiles(options)) {
      sources.add(file);
      for (const folder of foldersAbove(root, file)) folders.add(folder);
    }
    if (folders.size > known) watchAgain();
    for (const path of await work()) outputs.add(join(root, path));

    // Only now: while the config loads, an idle process is how a promise that never settles is noticed.
    for (const watcher of watchers) watcher.ref();
    while (![...changed].some(matters)) {
      changed.clear();
      await new Promise<void>((done) => {
        wake = done;
      });
    }
    await sleep(quietMs);
  }
}
