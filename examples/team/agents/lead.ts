import { defineAgent } from "agent-roster";

export default defineAgent({
  role: "Splits the work into issues, and sees each one through.",
  principles: ["Give every task its issue's number."],
  delegation: { implementation: "dev", review: "qa", documentation: "writer", escalation: "owner" },
  harness: "claude-code",
  model: "opus",
  effort: "high",
  mcp: ["tracker", "handbook"],
});
