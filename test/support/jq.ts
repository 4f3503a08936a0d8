import { execa } from "execa";
import type { TestContext } from "vitest";

/** The path of the real jq, or an empty text where there is none. */
export const jq = (await execa("sh", ["-c", "command -v jq"], { reject: false })).stdout;

/** Skips a test that runs jq on a machine without it, but never in CI. */
export function needsJq(skip: TestContext["skip"]) {
  skip(jq === "" && !process.env.CI, "jq is not installed");
}
