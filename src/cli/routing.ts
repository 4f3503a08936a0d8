import { difficultySpellings } from "../routing/difficulty.ts";
import { type Command, jsonFlag } from "./command.ts";

export const mcpCommand: Command = {
  usage: "mcp",
  summary: "serve roster's tools to a harness, over stdio",
  example: "claude mcp add roster -- roster mcp",
  load: () => import("./commands/mcp.ts"),
};

export const routingCommands: readonly Command[] = [
  {
    usage: "route",
    summary: "choose the topology, models and effort for a task",
    example: "roster route --difficulty demanding",
    flags: [
      { flags: "--task <file>", description: "the task and its tickets; by default, one moderate pass" },
      { flags: "--difficulty <level>", description: "in place of the task's", choices: difficultySpellings },
      { flags: "--as <agent>", description: "the agent whose delegation keys the tickets name" },
      { flags: "--host <file>", description: "evidence about the host" },
      { flags: "--profile <file>", description: "a profile for this run" },
      { flags: "--active <file>", description: "evidence of the model in use" },
      { flags: "--now <time>", description: "the time to judge evidence by, as ISO 8601 with a zone" },
      { flags: "--declined", description: "the preview was declined: stay on the model in use" },
      jsonFlag,
    ],
    load: () => import("./commands/route.ts"),
  },
];
