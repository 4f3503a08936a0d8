// Decides what to do to each file. Pure: `--dry-run`, `--check` and a real run all use this one plan.
import { type Finding, failure } from "../roster/finding.ts";
import { compareBytes } from "../roster/text.ts";
import { formatManifest, hashOf, type Journal, type Manifest, manifestPath } from "./manifest.ts";

/** A file that we want to exist. Its path is relative to the root, with forward slashes. */
export interface Output {
  path: string;
  content: string;
  executable?: boolean;
}

export type OnDisk =
  | { kind: "missing" }
  | { kind: "file"; bytes: Buffer; executable: boolean }
  | { kind: "link" }
  /** Something that must not be touched, even by force. */
  | { kind: "forbidden"; reason: string };

export interface Snapshot {
  manifest: Manifest | undefined;
  journal: Journal | undefined;
  /** Has every output, every owned file and the manifest. */
  disk: ReadonlyMap<string, OnDisk>;
}

export type Step =
  | { action: "create" | "update"; path: string; backup: boolean; output: Output }
  | { action: "delete"; path: string; backup: boolean };

export interface Plan {
  /** In order. The manifest, when it changes, is last. */
  steps: Step[];
  /** Paths that are already right. */
  unchanged: string[];
  /** Why the plan must not be applied. */
  conflicts: Finding[];
}

function isCurrent(found: OnDisk, output: Output): boolean {
  if (found.kind !== "file" || (output.executable === true && !found.executable)) return false;
  return found.bytes.equals(Buffer.from(output.content));
}

/** Why the thing on disk is not ours to replace or delete, if it is not. */
function foreign(
  found: OnDisk,
  ownHashes: readonly string[],
  output: Output | undefined,
): string | undefined {
  if (found.kind === "link") return "this is a link, which roster did not make";
  if (found.kind !== "file") return undefined;
  const hash = hashOf(found.bytes);
  if (ownHashes.includes(hash) || (output !== undefined && hash === hashOf(output.content))) return undefined;
  return ownHashes.length > 0 ? "this generated file has been edited" : "roster did not write this file";
}

function byPath(outputs: readonly Output[]): Map<string, Output> {
  const wanted = new Map<string, Output>();
  for (const output of outputs) {
    if (wanted.has(output.path)) throw new Error(`two outputs have the path ${output.path}`);
    wanted.set(output.path, output);
  }
  return wanted;
}

export function planFiles(outputs: readonly Output[], snapshot: Snapshot, force: boolean): Plan {
  const wanted = byPath(outputs);
  const recorded = new Map(Object.entries(snapshot.manifest?.files ?? {}));
  const pending = new Map(Object.entries(snapshot.journal?.files ?? {}));
  const paths = new Set([...wanted.keys(), ...recorded.keys(), ...pending.keys()]);
  paths.delete(manifestPath);
  const plan: Plan = { steps: [], unchanged: [], conflicts: [] };

  const consider = (path: string, output: Output | undefined, ownHashes: readonly string[] | "any"): void => {
    const found = snapshot.disk.get(path) ?? { kind: "missing" };
    if (found.kind === "forbidden") {
      plan.conflicts.push(failure("file", found.reason, { file: path }));
    } else if (output !== undefined && isCurrent(found, output)) {
      plan.unchanged.push(path);
    } else if (output !== undefined || found.kind !== "missing") {
      const objection = ownHashes === "any" ? undefined : foreign(found, ownHashes, output);
      const backup = objection !== undefined;
      if (backup && !force) {
        const message = `${objection}; move it away, or pass --force to ${output ? "replace" : "remove"} it and keep a copy`;
        plan.conflicts.push(failure("ownership", message, { file: path }));
      } else if (output === undefined) {
        plan.steps.push({ action: "delete", path, backup });
      } else {
        plan.steps.push({ action: found.kind === "missing" ? "create" : "update", path, backup, output });
      }
    }
  };

  for (const path of [...paths].sort(compareBytes)) {
    consider(path, wanted.get(path), [recorded.get(path) ?? [], pending.get(path) ?? []].flat());
  }
  const files = Object.fromEntries(outputs.map(({ path, content }) => [path, hashOf(content)]));
  consider(manifestPath, { path: manifestPath, content: formatManifest({ version: 1, files }) }, "any");
  return plan;
}
