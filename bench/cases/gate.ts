// The gate runs before every spawn, so it should cost little more than starting jq.
import { execaSync } from "execa";
import { compare, type Figure, folderWith, roster, type Subject, timeOnce } from "../measure.ts";

export default function gate(scratch: string): Figure[] {
  const agents = Array.from({ length: 10 }, (_, at) => [
    `a${at}`,
    {
      role: "Builds things.",
      principles: ["Be exact."],
      delegation: { escalation: "owner", review: `a${(at + 1) % 10}` },
      context: { workingDirectory: "~/Claude" },
      constraints: ["Stay in scope."],
      spawn: { requiredPatterns: ["[Ii]ssue #[0-9]+", "PR #[0-9]+"] },
    },
  ]);
  const config = { mediator: "owner", spawnGate: {}, agents: Object.fromEntries(agents) };
  const cwd = folderWith(scratch, { "roster.config.json": JSON.stringify(config) });
  timeOnce(roster(["gen"], { cwd }));

  const spawn = (prompt: string): Subject => ({
    command: "bash",
    args: ["-p", ".claude/hooks/check-agent-spawn.sh"],
    cwd,
    input: JSON.stringify({ agent_type: "a0", tool_input: { subagent_type: "a1", prompt } }),
  });
  const bareJq = { command: "jq", args: ["-n", "1"] };
  // The ratio depends on the version: jq 1.6 starts many times slower than later ones.
  const goal = { baseline: `\`jq -n 1\` (${execaSync`jq --version`.stdout})`, target: 1.5 };
  const brief = "Review the change. ".repeat(100);
  return [
    { what: "The spawn gate, allowing", ...goal, ...compare(spawn(`${brief}Issue #1, PR #2`), bareJq, 51) },
    { what: "The spawn gate, denying", ...goal, ...compare(spawn(brief), bareJq, 51) },
  ];
}
