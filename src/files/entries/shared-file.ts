// Merges entries into a file's bytes, keeping its BOM and its line ends. Pure.
import { refuse } from "../../roster/finding.ts";
import { decodeText } from "../decode.ts";
import type { EntryRecord } from "../manifest.ts";
import { mergeBlock } from "./block.ts";
import type { Editors } from "./editor.ts";
import type { Entry } from "./entry.ts";
import { type Merged, mergeSettings } from "./merge.ts";

export interface MergedFile extends Merged {
  changed: boolean;
  /** Whether removing our entries left nothing in the file. */
  emptied: boolean;
}

export function mergeIntoFile(
  file: string,
  bytes: Buffer,
  wanted: readonly Entry[],
  recorded: readonly EntryRecord[],
  editors: Editors,
): MergedFile {
  const decoded = decodeText(bytes, file);
  const original = bytes.toString("utf8");
  const bom = original.startsWith("\ufeff") ? "\ufeff" : "";
  if (original !== bom + decoded)
    refuse("syntax", "harnesses do not read UTF-16; save the file as UTF-8", { file });
  const hasCrlf = decoded.includes("\r\n") && !/(?<!\r)\n/.test(decoded);
  const text = hasCrlf ? decoded.replaceAll("\r\n", "\n") : decoded;

  const settings = wanted.filter((entry) => entry.kind !== "block");
  const blocks = wanted.filter((entry) => entry.kind === "block");
  const format = settings[0]?.format ?? recorded[0]?.format;
  const editor = format && editors[format];
  const merged = editor
    ? mergeSettings(text, file, editor, settings, recorded)
    : mergeBlock(text, file, blocks, recorded);

  const changed = merged.text !== text;
  const remains = merged.text.replace(/\s/g, "");
  return {
    ...merged,
    text: bom + (hasCrlf ? merged.text.replaceAll("\n", "\r\n") : merged.text),
    changed,
    emptied: changed && (editor ? ["", "{}", "[]"] : [""]).includes(remains),
  };
}
