// Finds a project's files without reading or running any of them.
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { attempt, unlessMissing } from "../files/system-error.ts";
import { refuse } from "../roster/finding.ts";
import { compareBytes, quote } from "../roster/text.ts";

const codeExtensions = [".ts", ".mts", ".js", ".mjs"];
const extensions = [...codeExtensions, ".json", ".jsonc"];

export const agentsFolder = "agents";
export const workflowFolders = ["formulas", "orders"];

export interface AgentFile {
  name: string;
  file: string;
}

export interface Project {
  /** A real path. The other paths are relative to it. */
  root: string;
  configFile: string;
  agentFiles: AgentFile[];
  /** Those in `formulas` and `orders`. */
  workflowFiles?: string[];
}

export function isCode(file: string): boolean {
  return codeExtensions.includes(extname(file));
}

/** The files that an import of `path` may mean: it may leave the extension out, or write `.js` for `.ts`. */
export function importCandidates(path: string): string[] {
  return [path, ...extensions.map((extension) => path + extension), path.replace(/js$/, "ts")];
}

export function sourceFiles({ configFile, agentFiles, workflowFiles = [] }: Project): string[] {
  return [configFile, ...agentFiles.map(({ file }) => file), ...workflowFiles];
}

export function configFilesIn(folder: string, stem = "roster.config"): string[] {
  return extensions.map((extension) => stem + extension).filter((file) => existsSync(join(folder, file)));
}

export function agentFilesIn(root: string): AgentFile[] {
  const entries = attempt("read", agentsFolder, () =>
    unlessMissing(() => readdirSync(join(root, agentsFolder))),
  );
  return agentFilesAmong(entries ?? []);
}

/** The agents among the names in the `agents` folder. */
export function agentFilesAmong(entries: readonly string[]): AgentFile[] {
  return entries
    .filter((entry) => !/^[_.]|\.d\.m?ts$/.test(entry) && extensions.includes(extname(entry)))
    .sort(compareBytes)
    .map((entry) => ({ name: entry.slice(0, -extname(entry).length), file: `${agentsFolder}/${entry}` }));
}

/** The definitions among the names in a folder of formulas or orders. */
export function definitionsAmong(entries: readonly string[]): string[] {
  return entries
    .filter((entry) => !/^[_.]|\.d\.m?ts$/.test(entry) && (isCode(entry) || entry.endsWith(".toml")))
    .sort(compareBytes);
}

export function workflowFilesIn(root: string): string[] {
  return workflowFolders.flatMap((folder) => {
    const path = join(root, folder);
    const entries = attempt("read", folder, () =>
      statSync(path, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(path) : [],
    );
    return definitionsAmong(entries).map((entry) => `${folder}/${entry}`);
  });
}

/** Stops at the top of a repository and at another user's folder, so a config in `/tmp` is never taken for ours. */
function findRoot(folder: string): string | undefined {
  if (configFilesIn(folder).length > 0) return folder;
  const parent = dirname(folder);
  if (parent === folder || existsSync(join(folder, ".git"))) return undefined;
  const above = statSync(parent);
  const isShared = (above.mode & 0o002) !== 0;
  return isShared || above.uid !== statSync(folder).uid ? undefined : findRoot(parent);
}

/** The root of the project that `directory` is in, if there is one. */
export function findProjectRoot(directory: string): string | undefined {
  return findRoot(attempt("open", directory, () => realpathSync(directory)));
}

/** The project that `directory` is in. */
export function discoverProject(directory: string): Project {
  const start = attempt("open", directory, () => realpathSync(directory));
  const root = findRoot(start) ?? start;
  const [configFile, rival] = configFilesIn(root);
  if (configFile === undefined) {
    refuse(
      "load",
      `there is no roster.config.ts or roster.config.json in ${quote(start)}; run \`roster init\`, or name a project with -C`,
    );
  }
  if (rival !== undefined) {
    refuse("load", `a project has one config, but ${quote(configFile)} is here too; remove one`, {
      file: rival,
    });
  }
  return { root, configFile, agentFiles: agentFilesIn(root), workflowFiles: workflowFilesIn(root) };
}
