import { defineAgent } from "agent-roster";

export default defineAgent({
  role: "Writes the code.",
  delegation: { review: "lead", escalation: "lead" },
  grants: ["branch_policy"],
});
