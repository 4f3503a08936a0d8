import { defineAgent } from "agent-roster";

export default defineAgent({
  role: "Reviews a pull request against its issue.",
  delegation: { escalation: "lead" },
  constraints: ["Do not edit the code under review."],
  harness: "opencode",
  readOnly: true,
  denyTools: ["WebFetch", "Bash(git push:*)"],
  mcp: ["tracker"],
});
