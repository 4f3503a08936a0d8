// Keeps the support table true. To write it again: npx vitest run --project unit harness-docs --update
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadAdapter } from "../../src/harness/index.ts";
import { harnessIds } from "../../src/roster/harness-ids.ts";
import { repository } from "../support/tiers.ts";

const headings = {
  role: "Role",
  agents: "Subagents",
  mcp: "MCP",
  secrets: "MCP secrets",
  model: "Model",
  effort: "Effort",
  tools: "Tool limits",
  readOnly: "`readOnly`",
  delegation: "Delegation",
  resume: "Resume",
};

const words = { enforced: "enforced", partly: "partly", prose: "prose only", unsupported: "unsupported" };

/** What test/clients/launch.test.ts and scopes.test.ts assert on. */
const all = Object.keys(headings);
const tested = {
  "claude-code": all,
  codex: all,
  opencode: all,
  pi: all.filter((feature) => !["agents", "delegation"].includes(feature)),
};

test("the support table in docs/harnesses.md is what the adapters declare", async () => {
  const adapters = await Promise.all(harnessIds.map(loadAdapter));
  const rows = adapters.map(({ id, support }) => [
    `\`${id}\``,
    ...all.map((feature) => words[support[feature]] + (tested[id]?.includes(feature) ? " ✓" : "")),
  ]);
  const header = ["Harness", ...Object.values(headings)];
  const table = [header, header.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.join(" | ")} |\n`)
    .join("");
  const page = join(repository, "docs/harnesses.md");
  const current = readFileSync(page, "utf8").replace(/(?<=<!-- support: generated -->\n\n)(\|.*\n)+/, table);
  expect(current).toContain(table);
  await expect(current).toMatchFileSnapshot(page);
});
