import { defineRoster } from "agent-roster";

export default defineRoster({
  // The person at whom every escalation ends. They need no agent file.
  mediator: "owner",

  // Under every agent: lists concatenate, maps merge, and an agent's own scalar wins.
  defaults: {
    principles: ["Say what you ran and what you only read."],
    context: { workingDirectory: "~/Claude" },
    constraints: ["Never force-push to main."],
  },
});
