import { styleText } from "node:util";
import { wantsColor } from "./color.ts";
import { isTerminal, write } from "./streams.ts";

type Style = Parameters<typeof styleText>[0];

/** Shows control characters rather than obeying them, so a roster's text cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/** For stderr. */
export function paint(style: Style, text: string): string {
  return wantsColor() ? styleText(style, text, { validateStream: false }) : text;
}

/** Prints a result that people read. */
export function printLines(lines: readonly string[]): void {
  write("stdout", lines.map((line) => `${printable(line)}\n`).join(""));
}

/** Prints a document: byte for byte into a pipe or a file, made printable on a terminal. */
export function printDocument(text: string): void {
  write("stdout", isTerminal("stdout") ? printable(text) : text);
}

export function printJson(value: unknown): void {
  // Not `formatJson`, whose file would load the JSON parser into every command.
  printDocument(`${JSON.stringify(value, null, 2)}\n`);
}

/** Prints what is not a result. */
export function note(text: string): void {
  write("stderr", `${printable(text)}\n`);
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** The answer, or undefined when there is no terminal to ask on. */
export async function ask(question: string): Promise<string | undefined> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return undefined;
  const { createInterface } = process.getBuiltinModule("node:readline/promises");
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return (await reader.question(question)).trim();
  } finally {
    reader.close();
  }
}
