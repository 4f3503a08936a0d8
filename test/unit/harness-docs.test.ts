// Keeps the support table true. To write it again: npx vitest run --project unit harness-docs --update
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hookEvents, hookHarnesses } from "../../src/extensions/hook-events.ts";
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

/** test/clients/hooks.test.ts runs each harness that is wired. */
function hooksCell(id) {
  if (!hookHarnesses.includes(id)) return words.unsupported;
  const sendsAll = Object.values(hookEvents).every(({ only }) => only?.includes(id) ?? true);
  return `${sendsAll ? words.enforced : words.partly} ✓`;
}

test("the support table in docs/harnesses.md is what the adapters declare", async () => {
  const adapters = await Promise.all(harnessIds.map(loadAdapter));
  const rows = adapters.map(({ id, support }) => [
    `\`${id}\``,
    ...all.map((feature) => words[support[feature]] + (tested[id]?.includes(feature) ? " ✓" : "")),
    hooksCell(id),
  ]);
  const header = ["Harness", ...Object.values(headings), "[Hooks](hooks.md)"];
  const table = [header, header.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.join(" | ")} |\n`)
    .join("");
  const page = join(repository, "docs/harnesses.md");
  const current = readFileSync(page, "utf8").replace(/(?<=<!-- support: generated -->\n\n)(\|.*\n)+/, table);
  expect(current).toContain(table);
  await expect(current).toMatchFileSnapshot(page);
});
