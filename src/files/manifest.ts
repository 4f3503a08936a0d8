import { hash } from "node:crypto";
import * as z from "zod";
import { largeMap, sortedEntries } from "../roster/text.ts";
import { formatJson } from "./json.ts";
import type { StoredFormat } from "./stored.ts";

export const stateFolder = ".roster";

export function recordPaths(folder = stateFolder): { manifestPath: string; journalPath: string } {
  return { manifestPath: `${folder}/manifest.json`, journalPath: `${folder}/pending.json` };
}

export const { manifestPath } = recordPaths();

const entryRecord = z.object({
  kind: z.enum(["key", "item", "block"]),
  format: z.enum(["json", "toml", "yaml"]).optional(),
  at: z.array(z.string()).optional(),
  hash: z.string(),
});
const common = { version: z.literal(1), entries: z.record(z.string(), z.array(entryRecord)).default({}) };
const manifestSchema = z.object({ ...common, files: z.record(z.string(), z.string()) });
const journalSchema = z.object({ ...common, files: z.record(z.string(), z.array(z.string())) });

/** Where an entry of ours is in a shared file, and the hash of what we wrote there. */
export type EntryRecord = z.infer<typeof entryRecord>;

/** The files and the entries that we own, each with the hash of what we wrote. It is committed. */
export type Manifest = z.infer<typeof manifestSchema>;

/** What unfinished runs may have written, so that the next one knows it for its own. */
export type Journal = z.infer<typeof journalSchema>;

export const manifestFormat: StoredFormat<Manifest> = {
  version: 1,
  schema: manifestSchema,
  remedy: "restore it from version control, or delete it and run `roster gen --force`",
};

export const journalFormat: StoredFormat<Journal> = {
  version: 1,
  schema: journalSchema,
  remedy: "delete it",
};

/** Blind to CRLF, so that a checkout which converts line ends does not look like an edit. */
export function hashOf(content: string | Buffer): string {
  const withLf = content.includes("\r\n")
    ? Buffer.from(Buffer.from(content).toString("latin1").replaceAll("\r\n", "\n"), "latin1")
    : content;
  return `sha256:${hash("sha256", withLf)}`;
}

export function formatManifest({ version, files, entries }: Manifest): string {
  const sorted = <T>(map: Record<string, T>): Record<string, T> => largeMap(sortedEntries(map));
  return formatJson({ version, files: sorted(files), entries: sorted(entries) });
}
