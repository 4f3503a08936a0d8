// What a shared file should say once our entries in it are right. Pure.
import { formatPath, refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { EntryRecord } from "../manifest.ts";
import type { Editor } from "./editor.ts";
import type { AnswerEntry, ItemEntry, KeyEntry } from "./entry.ts";
import { fingerprint, Settings } from "./settings.ts";

type Setting = KeyEntry | ItemEntry | AnswerEntry;

export interface Merged {
  text: string;
  /** The entries that are ours afterwards. */
  records: EntryRecord[];
  /** What of the user's the new text no longer has. */
  objections: string[];
}

function placeOf({ kind, at = [] }: { kind: string; at?: readonly string[] | undefined }): string {
  return JSON.stringify([kind === "item", at]);
}

export function mergeSettings(
  text: string,
  file: string,
  editor: Editor,
  wanted: readonly Setting[],
  recorded: readonly EntryRecord[],
): Merged {
  const settings = new Settings(text, file, editor);
  const records: EntryRecord[] = [];
  const objections: string[] = [];
  const identity = (record: Omit<EntryRecord, "format">): string => `${placeOf(record)}${record.hash}`;
  const ours = new Set(recorded.map(identity));
  const recordedPlaces = new Set(recorded.map(placeOf));
  const objectTo = (at: readonly string[]): void => {
    const wasOurs = recordedPlaces.has(placeOf({ kind: "key", at }));
    objections.push(
      `${quote(formatPath(at))} ${wasOurs ? "was generated, and has been edited" : "is set here already"}`,
    );
  };

  const asked = new Map<string, string>();
  for (const { kind, format, at, value } of wanted) {
    const record: EntryRecord = {
      kind: kind === "item" ? "item" : "key",
      format,
      at: [...at],
      hash: fingerprint(value),
    };
    const slot = kind === "item" ? identity(record) : placeOf(record);
    if (asked.get(slot) === record.hash) continue;
    if (asked.has(slot))
      refuse("file", `two harnesses need different values for ${quote(formatPath(at))}`, { file });
    asked.set(slot, record.hash);

    const present =
      kind === "item" ? settings.list(at) : [settings.get(at)].filter((found) => found !== undefined);
    const hashes = present.map(fingerprint);
    const isThere = hashes.includes(record.hash);
    if (kind === "key" && !isThere && hashes.some((hash) => !ours.has(identity({ ...record, hash }))))
      objectTo(at);
    if (!isThere) settings.set(kind === "item" ? [...at, present.length] : at, value);
    // What the user had written already stays theirs, even when it is just what we need.
    if (kind !== "answer" && (!isThere || ours.has(identity(record)))) records.push(record);
  }

  for (const record of recorded) {
    const { kind, at = [], hash } = record;
    if (asked.has(kind === "item" ? identity(record) : placeOf(record))) continue;
    const found = settings.get(at);
    if (kind === "item") {
      const index = Array.isArray(found) ? found.map(fingerprint).lastIndexOf(hash) : -1;
      if (index >= 0) settings.remove([...at, index]);
    } else if (found !== undefined) {
      if (!ours.has(identity({ ...record, hash: fingerprint(found) }))) objectTo(at);
      settings.remove(at);
    }
  }
  return { text: settings.text, records, objections };
}
