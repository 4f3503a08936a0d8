import { defineRoster } from "agent-roster";

export default defineRoster({
  mediator: "locallycompact",
  defaults: {
    principles: [
      "Say what you ran and what you only read. Never report a guess as a result.",
      "After two failed attempts, escalate with what you tried and what you saw.",
    ],
    context: { workingDirectory: "~/Claude" },
    constraints: [
      "Never read, print or commit a credential, yours or a colleague's.",
      "Never force-push to main or rewrite history that others have pulled.",
    ],
  },
});
