import { harnessIds } from "../roster/harness-ids.ts";
import type { Command } from "./command.ts";

export const harnessCommands: readonly Command[] = [
  {
    usage: "launch <agent> [args...]",
    summary: "start an agent's harness with its role; arguments after -- go to the harness",
    example: 'roster launch dev -- -p "Fix the failing test"',
    flags: [
      { flags: "--resume", description: "continue the latest conversation, with the current role" },
      { flags: "--harness <id>", description: "by default, the agent's own", choices: harnessIds },
      { flags: "--program <path>", description: "the harness's real program" },
      { flags: "--dry-run", description: "start nothing, and show what would run" },
      { flags: "--json", description: "like --dry-run, as JSON" },
    ],
    load: () => import("./commands/launch.ts"),
  },
];
