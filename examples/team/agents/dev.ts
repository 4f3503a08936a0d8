import { defineAgent } from "agent-roster";

export default defineAgent({
  role: "Implements one issue at a time, and opens its pull request.",
  principles: ["Write the failing test first."],
  delegation: { review: "qa", escalation: "lead" },
  harness: "codex",
  effort: "medium",
  mcp: ["tracker"],
  secrets: { TRACKER_TOKEN: { file: "/run/secrets/dev-tracker-token" } },
});
