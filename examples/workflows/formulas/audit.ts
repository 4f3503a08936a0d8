import { defineFormula } from "agent-roster";

export default defineFormula({
  description: "Look for dependencies with known faults.",
  steps: [
    { id: "scan", title: "List the dependencies that have advisories", assignee: "review" },
    { id: "update", title: "Update those that the scan found", assignee: "implementation", needs: ["scan"] },
  ],
});
