// `npm run bench [case...]` prints the table of docs/performance.md. Each file in cases/ is one case.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { type Case, type Figure, repository } from "./measure.ts";

function row({ what, milliseconds, baseline, ratio, target }: Figure): string {
  const verdict = target === undefined ? "" : `at most ${target}: ${ratio <= target ? "met" : "missed"}`;
  return `| ${what} | ${milliseconds.toFixed(0)} ms | ${ratio.toFixed(2)} × ${baseline} | ${verdict} |`;
}

const asked = process.argv.slice(2);
const names =
  asked.length > 0
    ? asked
    : readdirSync(join(repository, "bench/cases")).map((file) => basename(file, ".ts"));
const scratch = mkdtempSync(join(tmpdir(), "roster-bench-"));
try {
  console.log("| Work | Median | Ratio | Target |\n|---|---|---|---|");
  for (const name of names) {
    const run: Case = (await import(`./cases/${name}.ts`)).default;
    for (const figure of await run(scratch)) console.log(row(figure));
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
