import type { Path } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";
import type { Report } from "./faults.ts";

const unitMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const part = /(\d+(?:\.\d+)?)(ms|[smhd])/g;
const longestMs = 3650 * 86_400_000;

/** Go's spelling, as in `1h30m`, and `d` for days. Undefined unless it is above zero. */
export function durationMs(text: string): number | undefined {
  if (text.length > 40 || text.replace(part, "") !== "") return undefined;
  let total = 0;
  for (const [, amount, unit = ""] of text.matchAll(part)) total += Number(amount) * (unitMs[unit] ?? 0);
  return total >= 1 && total <= longestMs ? Math.round(total) : undefined;
}

export function readDuration(text: string | undefined, path: Path, report: Report): number | undefined {
  if (text === undefined) return undefined;
  const ms = durationMs(text);
  if (ms === undefined) report(path, `${quote(text)} is not a duration; write one such as 30s, 5m or 1h30m`);
  return ms;
}
