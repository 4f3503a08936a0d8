import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProjectRoot } from "../config/discover.ts";
import { attempt } from "../files/system-error.ts";

function repositoryRoot(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryRoot(dirname(folder));
}

/** What a profile belongs to: the roster's project, or else the repository, or else the folder itself. */
export function workspaceAround(directory: string): string {
  const folder = attempt("open", directory, () => realpathSync(directory));
  return findProjectRoot(folder) ?? repositoryRoot(folder) ?? folder;
}
