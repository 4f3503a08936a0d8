import { defineAgent } from "agent-roster";

export default defineAgent({
  role: "Keeps the manual true.",
  delegation: { escalation: "lead" },
  harness: "pi",
  effort: "low",
  tools: ["Read", "Grep", "Glob", "Edit", "Write", "mcp__handbook"],
  mcp: ["handbook"],
});
