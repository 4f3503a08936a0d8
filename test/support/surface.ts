import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { writeFiles } from "./cli.ts";
import { repository } from "./tiers.ts";

const folder = join(repository, "test/fixtures/surface");

/** Fails if a recorded line is not among `present`. Under `npm run record-surface`, it first records the new ones. */
export function expectNothingRemoved(part: string, present: readonly string[]) {
  const file = `${part}.txt`;
  const read = () =>
    existsSync(join(folder, file))
      ? readFileSync(join(folder, file), "utf8").split("\n").filter(Boolean)
      : [];
  if (process.env.RECORD_SURFACE)
    writeFiles(folder, { [file]: `${[...new Set([...read(), ...present])].sort().join("\n")}\n` });
  const [recorded, now] = [read(), new Set(present)];
  expect(recorded.length, `${file} is empty; run: npm run record-surface`).toBeGreaterThan(0);
  expect(
    recorded.filter((line) => !now.has(line)),
    "these are public, and must keep working",
  ).toEqual([]);
}
