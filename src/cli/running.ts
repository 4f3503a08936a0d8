import { type Command, from, jsonFlag } from "./command.ts";

const control = (): Promise<typeof import("./commands/control.ts")> => import("./commands/control.ts");

export const runningCommands: readonly Command[] = [
  {
    usage: "up",
    summary: "start the team's controller",
    example: "roster up --detach",
    flags: [
      { flags: "-d, --detach", description: "run in the background, and return once it serves" },
      jsonFlag,
    ],
    load: () => import("./commands/up.ts"),
  },
  {
    usage: "down",
    summary: "stop every session and the controller; tasks and mail are kept",
    example: "roster down",
    flags: [jsonFlag],
    load: from(control, "down"),
  },
  {
    usage: "reload",
    summary: "make the controller read the roster again; one with an error changes nothing",
    example: "roster reload",
    flags: [jsonFlag],
    load: from(control, "reload"),
  },
];
