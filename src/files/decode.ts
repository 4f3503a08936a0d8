import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { type Location, refuse } from "../roster/finding.ts";
import { attempt } from "./system-error.ts";

function encodingOf([first, second, third, fourth]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first && second === 0 && third && fourth === 0))
    return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second && third === 0 && fourth))
    return "utf-16be";
  return "utf-8";
}

/** The line and column, from 1, of an offset into a text. */
export function positionAt(text: string, offset: number): Pick<Location, "line" | "column"> {
  const lines = text.slice(0, offset).split("\n");
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

/** Decodes UTF-8 or UTF-16, with or without a BOM. Any other encoding is refused rather than guessed. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lossy = new TextDecoder(encoding).decode(bytes);
    const where = positionAt(lossy, lossy.indexOf("\ufffd"));
    return refuse("syntax", `this is not ${encoding.toUpperCase()} text; save the file as UTF-8`, {
      file,
      ...where,
    });
  }
}

/** Reads a file that a person saved. */
export function readText(root: string, file: string): string {
  return decodeText(
    attempt("read", file, () => readFileSync(resolve(root, file))),
    file,
  );
}
