// Findings as people read them, each with a short code frame.
import { relative, resolve } from "node:path";
import { discoverProject } from "../config/discover.ts";
import { readText } from "../files/decode.ts";
import { type Finding, RosterError } from "../roster/finding.ts";
import { quotableLines } from "./quotable.ts";
import { count, paint, printable } from "./terminal.ts";

const frameWidth = 100;

function orElse<T>(fallback: T, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof RosterError) return fallback;
    throw error;
  }
}

function frame(source: string, line: number, column: number): string[] {
  const start = column > frameWidth - 20 ? column - 21 : 0;
  const shown = (from: number, to: number): string => printable(source.slice(from, to).replaceAll("\t", " "));
  const before = (start > 0 ? "…" : "") + shown(start, column - 1);
  const after = shown(column - 1, start + frameWidth) + (source.length > start + frameWidth ? "…" : "");
  const gutter = " ".repeat(String(line).length);
  return [
    `  ${paint("dim", `${line} |`)} ${before}${after}`,
    `  ${paint("dim", `${gutter} |`)} ${" ".repeat(before.length)}${paint("red", "^")}`,
  ];
}

function headline({ rule, severity, message, line, column }: Finding, file: string | null): string {
  const place = [file, line, column].filter((part) => part !== null).join(":");
  const label = paint(severity === "error" ? "red" : "yellow", `${severity} [${rule}]`);
  return `${place === "" ? "" : `${paint("bold", printable(place))}: `}${label}: ${printable(message)}`;
}

export function summary(findings: readonly Finding[]): string {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  return `${count(errors, "error")}, ${count(findings.length - errors, "warning")}`;
}

/** Prints to stderr. `directory` is any folder of the project. */
export function printFindings(findings: readonly Finding[], directory: string): void {
  if (findings.length === 0) return;
  const root = orElse(directory, () => discoverProject(directory).root);
  const byFile = new Map<string | null, Finding[]>(findings.map(({ file }) => [file, []]));
  for (const finding of findings) byFile.get(finding.file)?.push(finding);
  const sources = new Map<string, string[]>();
  const linesOf = (file: string): string[] => {
    const lines =
      sources.get(file) ?? orElse([], () => quotableLines(readText(root, file), byFile.get(file) ?? []));
    sources.set(file, lines);
    return lines;
  };
  const text = findings.flatMap((finding) => {
    const { file, line, column } = finding;
    // From a subfolder of the project, a path must still be one that the terminal can open.
    const isBelowRoot = directory === "." && file !== null && !file.startsWith("/");
    const shown = isBelowRoot ? relative(".", resolve(root, file)) : file;
    const source = file === null || line === null ? undefined : linesOf(file)[line - 1];
    return [headline(finding, shown), ...(source && line !== null ? frame(source, line, column ?? 1) : [])];
  });
  process.stderr.write(`${text.join("\n")}\n`);
}
