import { defineAgent } from "agent-roster";

export default defineAgent({
  role: "Plans the work and reviews it.",
  delegation: { implementation: "dev", review: "owner", escalation: "owner" },
});
