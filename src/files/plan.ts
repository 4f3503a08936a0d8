// Decides what to do to each file. Pure: `--dry-run`, `--check` and a real run all use this one plan.
import { type Finding, failure, RosterError, refuse } from "../roster/finding.ts";
import { compareBytes } from "../roster/text.ts";
import type { Editors } from "./entries/editor.ts";
import type { Entry } from "./entries/entry.ts";
import { mergeIntoFile } from "./entries/shared-file.ts";
import {
  type EntryRecord,
  formatManifest,
  hashOf,
  type Journal,
  type Manifest,
  recordPaths,
} from "./manifest.ts";

/** A file that is wholly ours. Its path is relative to the root, with forward slashes. */
export interface Output {
  path: string;
  content: string;
  executable?: boolean;
}

export type Wanted = Output | Entry;

export type OnDisk =
  | { kind: "missing" }
  | { kind: "file"; bytes: Buffer; mode: number }
  | { kind: "link" }
  /** Something that must not be touched, even by force. */
  | { kind: "forbidden"; reason: string };

export interface Snapshot {
  /** Where the manifest and the journal are, if not in the usual folder. */
  folder?: string;
  manifest: Manifest | undefined;
  journal: Journal | undefined;
  /** Has every wanted path, every recorded one, and the manifest. */
  disk: ReadonlyMap<string, OnDisk>;
}

export type Step =
  | {
      action: "create" | "update";
      path: string;
      backup: boolean;
      output: Output;
      /** Set for a file that others write too, which cannot be made again and must keep its mode. */
      shared?: { mode: number | undefined };
    }
  | { action: "delete"; path: string; backup: boolean };

export interface Plan {
  /** In order. The manifest, when it changes, is last. */
  steps: Step[];
  /** Paths that are already right. */
  unchanged: string[];
  /** Why the plan must not be applied. */
  conflicts: Finding[];
  /** What we own afterwards. */
  manifest: Manifest;
}

/** What one path needs, and what of the user's that would destroy. */
interface Need {
  step?: Step;
  objections: string[];
  records?: EntryRecord[];
}

export function isEntry(wanted: Wanted): wanted is Entry {
  return "kind" in wanted;
}

function isCurrent(found: OnDisk, output: Output): boolean {
  if (found.kind !== "file" || (output.executable === true && (found.mode & 0o100) === 0)) return false;
  return found.bytes.equals(Buffer.from(output.content));
}

/** Why the thing on disk is not ours to replace or delete, if it is not. */
function foreign(found: OnDisk, ownHashes: readonly string[], output: Output | undefined): string[] {
  if (found.kind === "link") return ["this is a link, which roster did not make"];
  if (found.kind !== "file") return [];
  const hash = hashOf(found.bytes);
  if (ownHashes.includes(hash) || (output !== undefined && hash === hashOf(output.content))) return [];
  return [ownHashes.length > 0 ? "this generated file has been edited" : "roster did not write this file"];
}

function wholeFile(
  path: string,
  found: OnDisk,
  output: Output | undefined,
  ownHashes: readonly string[],
): Need {
  if (output === undefined ? found.kind === "missing" : isCurrent(found, output)) return { objections: [] };
  const objections = foreign(found, ownHashes, output);
  const common = { path, backup: objections.length > 0 };
  if (output === undefined) return { step: { action: "delete", ...common }, objections };
  return { step: { action: found.kind === "missing" ? "create" : "update", ...common, output }, objections };
}

function sharedFile(
  path: string,
  found: OnDisk,
  wanted: Entry[],
  recorded: EntryRecord[],
  editors: Editors,
): Need {
  if (found.kind === "link" && wanted.length === 0) return { objections: [] };
  if (found.kind === "link") {
    const message =
      "this is a link out of the project, which roster will not write through; make it a regular file";
    refuse("file", message, { file: path });
  }
  const [bytes, mode] = found.kind === "file" ? [found.bytes, found.mode] : [Buffer.alloc(0), undefined];
  const { text, changed, emptied, records, objections } = mergeIntoFile(
    path,
    bytes,
    wanted,
    recorded,
    editors,
  );
  if (!changed) return { objections, records };
  const common = { path, backup: objections.length > 0 };
  const action = found.kind === "missing" ? "create" : "update";
  const step: Step = emptied
    ? { action: "delete", ...common }
    : { action, ...common, output: { path, content: text }, shared: { mode } };
  return { step, objections, records };
}

function byPath<T>(pairs: Iterable<readonly [string, T | readonly T[]]>): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const [path, items] of pairs) groups.set(path, (groups.get(path) ?? []).concat(items));
  return groups;
}

export function planFiles(
  wanted: readonly Wanted[],
  snapshot: Snapshot,
  editors: Editors,
  force: boolean,
): Plan {
  const { manifest, journal, disk } = snapshot;
  const { manifestPath } = recordPaths(snapshot.folder);
  const outputs = byPath<Output>(wanted.flatMap((it) => (isEntry(it) ? [] : [[it.path, it] as const])));
  const entries = byPath<Entry>(wanted.filter(isEntry).map((entry) => [entry.path, entry]));
  const ownFiles = byPath<string>(
    [manifest, journal].flatMap((it) => Object.entries<string | string[]>(it?.files ?? {})),
  );
  const ownEntries = byPath<EntryRecord>(
    [manifest, journal].flatMap((it) => Object.entries(it?.entries ?? {})),
  );
  const plan: Plan = {
    steps: [],
    unchanged: [],
    conflicts: [],
    manifest: { version: 1, files: {}, entries: {} },
  };

  const needOf = (path: string): Need => {
    const found = disk.get(path) ?? { kind: "missing" };
    if (found.kind === "forbidden") refuse("file", found.reason, { file: path });
    const [output, ...rivals] = outputs.get(path) ?? [];
    if (
      output !== undefined &&
      (entries.has(path) || rivals.some(({ content }) => content !== output.content))
    ) {
      refuse("file", "two outputs with different contents have this path", { file: path });
    }
    if (output === undefined && (entries.has(path) || ownEntries.has(path))) {
      return sharedFile(path, found, entries.get(path) ?? [], ownEntries.get(path) ?? [], editors);
    }
    if (output !== undefined) plan.manifest.files[path] = hashOf(output.content);
    return wholeFile(path, found, output, ownFiles.get(path) ?? []);
  };

  const paths = new Set([outputs, entries, ownFiles, ownEntries].flatMap((map) => [...map.keys()]));
  paths.delete(manifestPath);
  for (const path of [...paths].sort(compareBytes)) {
    try {
      const { step, objections, records = [] } = needOf(path);
      if (records.length > 0) plan.manifest.entries[path] = records;
      if (objections.length > 0 && !force) {
        const remedy = "move it away, or pass --force to overwrite it and keep a copy";
        plan.conflicts.push(
          ...objections.map((why) => failure("ownership", `${why}; ${remedy}`, { file: path })),
        );
      } else if (step !== undefined) {
        plan.steps.push(step);
      } else if (outputs.has(path) || entries.has(path)) {
        plan.unchanged.push(path);
      }
    } catch (error) {
      if (!(error instanceof RosterError)) throw error;
      plan.conflicts.push(...error.findings);
    }
  }

  const content = formatManifest(plan.manifest);
  const { step } = wholeFile(
    manifestPath,
    disk.get(manifestPath) ?? { kind: "missing" },
    { path: manifestPath, content },
    [],
  );
  if (step === undefined) plan.unchanged.push(manifestPath);
  else plan.steps.push({ ...step, backup: false });
  return plan;
}
