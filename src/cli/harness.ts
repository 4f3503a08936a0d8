import { hookHarnesses } from "../extensions/hook-events.ts";
import { harnessIds } from "../roster/harness-ids.ts";
import type { Command } from "./command.ts";

export const harnessCommands: readonly Command[] = [
  {
    usage: "launch <agent> [args...]",
    summary: "start an agent's harness with its role",
    details: "Arguments after -- go to the harness.",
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
  {
    usage: "hook <event>",
    summary: "answer a harness's hook, from a payload on stdin",
    example: "roster hook PreToolUse --harness codex < payload.json",
    flags: [
      { flags: "--harness <id>", description: "by default, claude-code", choices: hookHarnesses },
      {
        flags: "--via <name>",
        description: "where the hook is registered, so that an event is recorded once",
      },
      { flags: "--unguarded", description: "deny nothing when the hook cannot run" },
      { flags: "--accounts <file>", description: "on a host, the map from each account to its agent" },
    ],
    load: () => import("./commands/hook.ts"),
  },
];
