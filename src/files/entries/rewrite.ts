// Turns a settings file into one that has another value, with the fewest edits. Pure.
import { type Path, refuse } from "../../roster/finding.ts";
import { isMap } from "../../roster/schema/walk.ts";
import { sortedEntries } from "../../roster/text.ts";
import { hashOf } from "../manifest.ts";
import type { Addition, Editor } from "./editor.ts";

interface Changes {
  replaced: [Path, unknown][];
  removed: Path[];
  added: Addition[];
}

/** The same for equal values, whatever the order of their keys: a harness may rewrite the file. */
export function fingerprint(value: unknown): string {
  const canonical = (_: string, part: unknown): unknown => {
    if (typeof part === "bigint") return String(part);
    return isMap(part) ? Object.fromEntries(sortedEntries(part)) : part;
  };
  return hashOf(JSON.stringify(value, canonical) ?? "");
}

export function isEmpty(value: unknown): boolean {
  return (Array.isArray(value) || isMap(value)) && Object.keys(value).length === 0;
}

function changesBetween(before: unknown, after: unknown, wholeLists: boolean): Changes {
  const changes: Changes = { replaced: [], removed: [], added: [] };
  const kindOf = (value: unknown): string => {
    if (!Array.isArray(value)) return isMap(value) ? "map" : "scalar";
    return !wholeLists ? "list" : value.some(isMap) ? "tables" : "scalar";
  };

  const compareLists = (old: unknown[], wanted: unknown[], path: Path): Addition["members"] => {
    let kept = 0;
    for (const [at, item] of old.entries()) {
      if (kept < wanted.length && fingerprint(item) === fingerprint(wanted[kept])) kept++;
      else changes.removed.push([...path, at]);
    }
    return [...wanted.entries()].slice(kept);
  };

  const compareMaps = (old: object, wanted: object, path: Path): Addition["members"] => {
    const had = new Map(Object.entries(old));
    changes.removed.push(
      ...[...had.keys()].filter((key) => !Object.hasOwn(wanted, key)).map((key) => [...path, key]),
    );
    return Object.entries(wanted).filter(([key, value]) => {
      if (!had.has(key)) return true;
      const [was, kind] = [had.get(key), kindOf(value)];
      if (fingerprint(was) === fingerprint(value)) return false;
      const isSameKind = kindOf(was) === kind;
      if (kind === "scalar" && isSameKind) {
        changes.replaced.push([[...path, key], value]);
      } else if (["map", "list"].includes(kind) && (isSameKind || (was === null && !isEmpty(value)))) {
        compare(was, value, [...path, key]);
      } else {
        changes.removed.push([...path, key]);
        return true;
      }
      return false;
    });
  };

  const compare = (old: unknown, wanted: unknown, parent: Path): void => {
    const members = Array.isArray(wanted)
      ? compareLists(Array.isArray(old) ? old : [], wanted, parent)
      : compareMaps(old ?? {}, wanted ?? {}, parent);
    if (members.length > 0) changes.added.push({ parent, members });
  };

  compare(before, after, []);
  return changes;
}

/** The result is read back whole, so a layout that an editor gets wrong is refused rather than saved. */
export function rewrite(text: string, file: string, editor: Editor, after: unknown): string {
  const before = editor.parse(text, file);
  const isSame = (value: unknown): boolean =>
    fingerprint(value) === fingerprint(after) ||
    [value, after].every((it) => it === undefined || isEmpty(it));
  if (isSame(before)) return text;
  try {
    const { replaced, removed, added } = changesBetween(before, after, editor.wholeLists ?? false);
    let edited = replaced.length > 0 ? editor.replace(text, replaced) : text;
    if (removed.length > 0) edited = editor.remove(edited, removed);
    if (added.length > 0 && editor.parse(edited, file) === undefined) {
      edited = (edited.trim() === "" ? "" : `${edited.trimEnd()}\n`) + editor.format(after);
    } else if (added.length > 0) {
      edited = editor.add(edited, added);
    }
    if (isSame(editor.parse(edited, file))) return edited;
  } catch {
    // Refused below.
  }
  const message =
    "roster cannot edit this file safely; spell out the part that it needs, with no inline table, alias or merge key";
  return refuse("ownership", message, { file });
}
