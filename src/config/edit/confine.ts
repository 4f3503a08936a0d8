// Which files an edit may write. A journal is project content, so this also binds one that nobody approved.
import { realpathSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { inspector } from "../../files/snapshot.ts";
import { attempt, unlessMissing } from "../../files/system-error.ts";
import { refuse } from "../../roster/finding.ts";
import { userFolder } from "../user-folders.ts";

/** A config's own text file: below the root, not hidden, and no package's. */
export function isEditable(path: string): boolean {
  const isOwn = (part: string): boolean =>
    /^[^.\\\0][^\\\0]*$/.test(part) && part.toLowerCase() !== "node_modules";
  return path.split("/").every(isOwn) && /\.([cm]?[jt]s|jsonc?|md|txt)$/.test(path);
}

/** The real path that a file has, or would have once it is made. */
function realPath(path: string): string {
  const real = attempt("read", path, () => unlessMissing(() => realpathSync(path)));
  return real ?? join(realPath(dirname(path)), path.slice(dirname(path).length));
}

/** A project that holds the user's folders must not reach the trust store, or the config that always runs. */
function isUsersOwn(root: string, target: string): boolean {
  const [store, config] = [realPath(userFolder("XDG_DATA_HOME")), realPath(userFolder("XDG_CONFIG_HOME"))];
  const isBelow = (folder: string): boolean => target.startsWith(folder + sep);
  return isBelow(join(store, "trust")) || (root !== config && isBelow(config));
}

export function demandWritable(givenRoot: string, path: string): void {
  const root = realPath(givenRoot);
  const target = join(root, path);
  if (!isEditable(path) || isUsersOwn(root, target))
    refuse("file", "this is not one of the config's own files, so no edit may write it", { file: path });
  const found = inspector(root)(path);
  if (found.kind === "forbidden") refuse("file", found.reason, { file: path });
  if (found.kind === "link" || realPath(target) !== target)
    refuse("file", "this is a link, or is behind one; edit the file that it leads to by hand", {
      file: path,
    });
}
