/** Rows as lines with aligned columns. A cell stays on its line, so its text cannot pass for another row. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map((cell) => cell.replace(/\s*[\n\t]\s*/g, " ")));
  const widths: number[] = [];
  for (const row of cells)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  const padded = (cell: string, at: number, row: readonly string[]): string =>
    at === row.length - 1 ? cell : cell.padEnd(widths[at] ?? 0);
  return cells.map((row) => row.map(padded).join("  ").trimEnd());
}
