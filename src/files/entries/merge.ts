// What a shared file should say once our entries in it are right. Pure.
import { formatPath, type Path, refuse } from "../../roster/finding.ts";
import { isMap, valueAt } from "../../roster/schema/walk.ts";
import { quote } from "../../roster/text.ts";
import type { EntryRecord } from "../manifest.ts";
import type { Editor } from "./editor.ts";
import type { AnswerEntry, ItemEntry, KeyEntry } from "./entry.ts";
import { fingerprint, isEmpty, rewrite } from "./rewrite.ts";

type Setting = KeyEntry | ItemEntry | AnswerEntry;

export interface Merged {
  text: string;
  /** The entries that are ours afterwards. */
  records: EntryRecord[];
  /** What of the user's the new text no longer has. */
  objections: string[];
}

/** The file's value, under one key so that the top is replaced like any other part. */
type Box = { value?: unknown };

function identity({ kind, at, hash }: EntryRecord): string {
  return JSON.stringify([kind, at, hash]);
}

/** What no two entries may share: a key's place, or an item's place and value. */
function slotOf(record: EntryRecord): string {
  return identity(record.kind === "item" ? record : { ...record, hash: "" });
}

/** The map that holds the last key of `at`, made where it is missing. */
function holderOf(box: Box, at: readonly string[], file: string): [Record<string, unknown>, string] {
  let [holder, key]: [Record<string, unknown>, string] = [box, "value"];
  for (const [depth, next] of at.entries()) {
    const map = valueAt(holder, [key]) ?? {};
    if (!isMap(map)) refuse("ownership", `${describe(at.slice(0, depth))} must be a map`, { file });
    holder[key] = map;
    [holder, key] = [map, next];
  }
  return [holder, key];
}

function describe(path: Path): string {
  return path.length > 0 ? quote(formatPath(path)) : "the file";
}

function asRecords(wanted: readonly Setting[], file: string): Map<string, [EntryRecord, Setting]> {
  const slots = new Map<string, [EntryRecord, Setting]>();
  for (const entry of wanted) {
    const { kind, format, at, value } = entry;
    const record: EntryRecord = {
      kind: kind === "item" ? "item" : "key",
      format,
      at: [...at],
      hash: fingerprint(value),
    };
    if ((slots.get(slotOf(record))?.[0].hash ?? record.hash) !== record.hash) {
      refuse("file", `two harnesses need different values for ${describe(at)}`, { file });
    }
    slots.set(slotOf(record), [record, entry]);
  }
  return slots;
}

export function mergeSettings(
  text: string,
  file: string,
  editor: Editor,
  wanted: readonly Setting[],
  recorded: readonly EntryRecord[],
): Merged {
  const box: Box = { value: editor.parse(text, file) };
  const asked = asRecords(wanted, file);
  const [ours, ourSlots] = [new Set(recorded.map(identity)), new Set(recorded.map(slotOf))];
  const objections = new Set<string>();
  const objectUnlessOurs = (record: EntryRecord, present: unknown): void => {
    if (present === undefined || ours.has(identity({ ...record, hash: fingerprint(present) }))) return;
    const fault = ourSlots.has(slotOf(record)) ? "was generated, and has been edited" : "is set here already";
    objections.add(`${describe(record.at ?? [])} ${fault}`);
  };
  const hashes = new Map<unknown[], string[]>();
  const hashesOf = (list: unknown[]): string[] =>
    hashes.get(list) ?? hashes.set(list, list.map(fingerprint)).get(list) ?? [];

  // Stale entries go first, since a wanted one may take their place in another shape.
  const vacated: string[][] = [];
  for (const record of recorded.filter((it) => !asked.has(slotOf(it)))) {
    const { kind, at = [], hash } = record;
    const present = valueAt(box.value, at);
    const index = Array.isArray(present) ? hashesOf(present).lastIndexOf(hash) : -1;
    if (kind === "item" && Array.isArray(present) && index >= 0) {
      for (const list of [hashesOf(present), present]) list.splice(index, 1);
      vacated.push(at);
    } else if (kind === "key" && present !== undefined) {
      objectUnlessOurs(record, present);
      Reflect.deleteProperty(...holderOf(box, at, file));
      vacated.push(at.slice(0, -1));
    }
  }
  const holdsComment = vacated.length > 0 ? editor.holdsComment?.(text) : undefined;
  for (const at of vacated) {
    for (
      let path = at;
      path.length > 0 && isEmpty(valueAt(box.value, path)) && !holdsComment?.(path);
      path = path.slice(0, -1)
    ) {
      Reflect.deleteProperty(...holderOf(box, path, file));
    }
  }

  const records: EntryRecord[] = [];
  for (const [record, { kind, at, value }] of asked.values()) {
    const [holder, key] = holderOf(box, at, file);
    const present = valueAt(holder, [key]);
    let isThere = present !== undefined && kind !== "item" && fingerprint(present) === record.hash;
    if (kind === "item") {
      const list = present ?? [];
      if (!Array.isArray(list)) refuse("ownership", `${describe(at)} must be a list`, { file });
      isThere = hashesOf(list).includes(record.hash);
      if (!isThere) list[hashesOf(list).push(record.hash) - 1] = value;
      holder[key] = list;
    } else if (!isThere) {
      if (kind === "key") objectUnlessOurs(record, present);
      holder[key] = value;
    }
    // What the user had written already stays theirs, even when it is just what we need.
    if (kind !== "answer" && (!isThere || ours.has(identity(record)))) records.push(record);
  }
  return { text: rewrite(text, file, editor, box.value), records, objections: [...objections] };
}
