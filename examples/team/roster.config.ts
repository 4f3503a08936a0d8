import { defineRoster } from "agent-roster";

export default defineRoster({
  mediator: "owner",
  defaults: {
    principles: ["Say what you ran and what you only read."],
    context: { workingDirectory: "~/Claude" },
    constraints: ["Never force-push to main."],
  },

  harnesses: ["claude-code", "codex", "opencode", "pi"],

  // A secret is a reference: a variable, or a file that exists at run time.
  mcpServers: {
    tracker: {
      command: "tracker-mcp",
      args: ["--stdio"],
      env: { TRACKER_PROJECT: "shop", TRACKER_TOKEN: { env: "TRACKER_TOKEN" } },
    },
    handbook: {
      url: "https://handbook.example.com/mcp",
      headers: { "X-Api-Key": { env: "HANDBOOK_KEY" } },
    },
  },

  spawnGate: {
    types: {
      dev: {
        description: "Implements an issue",
        requiredPatterns: ["[Ii]ssue #[0-9]+"],
        produces: ["pull request"],
        isolation: true,
      },
      qa: {
        description: "Reviews a pull request",
        requiredPatterns: ["[Ii]ssue #[0-9]+", "PR #[0-9]+"],
        produces: ["review"],
        isolation: false,
      },
      "general-purpose": {
        description: "Works on a plan",
        requiredPatterns: ["plan-"],
        produces: [],
        isolation: false,
      },
      Explore: { description: "Reads code", requiredPatterns: [], produces: [], isolation: false },
    },
  },
});
