// Stands in for a model. It gets the same nudges, a line each on stdin, and runs the commands of the briefing.
import { spawnSync } from "node:child_process";
import { createInterface } from "node:readline";

/** Null when there is nothing to claim. */
function roster(...args) {
  const { stdout, stderr } = spawnSync("roster", [...args, "--json"], { encoding: "utf8" });
  const result = JSON.parse(stdout);
  if (result?.ok === false) throw new Error(`roster ${args.join(" ")}: ${stdout}${stderr}`);
  return result;
}

const agents = {
  lead() {
    for (const mail of roster("mail", "inbox")) {
      if (mail.history.length > 0) {
        roster("escalate", "That is a product decision, so it is yours.", "--forward", mail.id);
        continue;
      }
      // Any other mail is the result of what it handed on.
      roster("mail", "read", mail.id);
      const task = roster("task", "claim");
      if (task) roster("task", "close", task.id, "--reason", mail.body);
    }
    const task = roster("task", "claim");
    if (task && !task.labels.includes("delegated")) {
      roster("task", "update", task.id, "--label", "delegated");
      roster("sling", "implementation", `Implement: ${task.title}`);
    }
  },

  dev() {
    const task = roster("task", "claim");
    if (!task) return;
    roster("task", "close", task.id, "--reason", "The theme is in, behind a switch.");
    roster("escalate", "Should dark be the default?", "--task", task.id);
  },
};

for await (const _nudge of createInterface({ input: process.stdin })) agents[process.env.ROSTER_AGENT]();
