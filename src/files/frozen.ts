// Changes that are worked out now and written later, once approved. They own nothing, so the manifest stays as it is.
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { formatPath, RosterError, refuse } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";
import { editorsFor } from "./entries/editor.ts";
import type { AnswerEntry } from "./entries/entry.ts";
import { withLock } from "./lock.ts";
import { type Manifest, manifestPath, stateFolder } from "./manifest.ts";
import { type OnDisk, planFiles } from "./plan.ts";
import { followLink, inspector, takeSnapshot } from "./snapshot.ts";
import { attempt } from "./system-error.ts";
import { writeAtomically } from "./write.ts";

export const frozenFileSchema = z.object({
  /** Relative to the root. */
  path: z.string(),
  content: z.string(),
  /** The digest and the mode of the file that it replaces, or null when there is none. */
  baseline: z.string().nullable(),
  mode: z.number().nullable(),
});

export type FrozenFile = z.infer<typeof frozenFileSchema>;

/** Unlike the manifest's hashes, this sees every byte. */
export function digestOf(content: string | Buffer): string {
  return `sha256-${hash("sha256", content)}`;
}

function baselineOf(found: OnDisk | undefined): Pick<FrozenFile, "baseline" | "mode"> {
  return found?.kind === "file"
    ? { baseline: digestOf(found.bytes), mode: found.mode }
    : { baseline: null, mode: null };
}

function refuseGenerated(manifest: Manifest | undefined, { path, at }: AnswerEntry): void {
  const overlaps = (owned: readonly string[] = []): boolean =>
    owned.every((key, depth) => depth >= at.length || key === at[depth]);
  if (manifest?.files[path] === undefined && !manifest?.entries[path]?.some((it) => overlaps(it.at))) return;
  const message = `\`roster gen\` writes ${quote(formatPath(at))} here; change the roster instead`;
  refuse("ownership", message, { file: path });
}

/** Each file with these keys set and all else kept, beside its present text. Writes nothing. */
export async function freezeFiles(
  root: string,
  answers: readonly AnswerEntry[],
): Promise<{ file: FrozenFile; before: string }[]> {
  const wanted = answers.map((answer) => ({ ...answer, path: followLink(root, answer).path }));
  const { manifest, disk } = takeSnapshot(root, wanted);
  for (const answer of wanted) refuseGenerated(manifest, answer);
  // Given the manifest, the plan would remove everything that `gen` owns and that is not wanted here.
  const unowned = { manifest: undefined, journal: undefined, disk };
  const { steps, conflicts } = planFiles(wanted, unowned, await editorsFor(wanted), false);
  if (conflicts.length > 0) throw new RosterError(conflicts);
  return [...new Set(wanted.map(({ path }) => path))].map((path) => {
    const [found, step] = [disk.get(path), steps.find((it) => it.path === path)];
    const before = found?.kind === "file" ? found.bytes.toString() : "";
    const content = step === undefined || step.action === "delete" ? before : step.output.content;
    return { file: { path, content, ...baselineOf(found) }, before };
  });
}

/** The paths that are no longer as they were when frozen. One that cannot be read is an error. */
export function changedSince(root: string, files: readonly FrozenFile[]): string[] {
  const inspect = inspector(root);
  const isChanged = ({ path, baseline, mode }: FrozenFile): boolean => {
    const found = inspect(path);
    const present = baselineOf(found);
    return (
      !["file", "missing"].includes(found.kind) || present.baseline !== baseline || present.mode !== mode
    );
  };
  return files.filter(isChanged).map(({ path }) => path);
}

/** Writes the frozen contents, unless `guard`, which runs while `gen` is kept out, throws. Returns what changed. */
export async function writeFrozen(
  root: string,
  files: readonly FrozenFile[],
  guard: () => void,
): Promise<string[]> {
  const write = (): string[] => {
    guard();
    const due = files.filter(({ content, baseline }) => digestOf(content) !== baseline);
    for (const { path, content, mode } of due)
      attempt("write", path, () =>
        writeAtomically(join(root, path), content, { exactMode: mode ?? undefined }),
      );
    return due.map(({ path }) => path);
  };
  return existsSync(join(root, manifestPath)) ? withLock(root, `${stateFolder}/lock`, write) : write();
}
