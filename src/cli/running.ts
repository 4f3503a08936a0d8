import { asFlag, type Command, from, jsonFlag } from "./command.ts";

const control = (): Promise<typeof import("./commands/control.ts")> => import("./commands/control.ts");
const sessions = (): Promise<typeof import("./commands/sessions.ts")> => import("./commands/sessions.ts");

export const runningCommands: readonly Command[] = [
  {
    usage: "up",
    summary: "start the team's controller and its sessions",
    details: "Each agent that has a `harness` gets a session.",
    example: "roster up --detach",
    flags: [
      { flags: "-d, --detach", description: "run in the background, and return once it serves" },
      jsonFlag,
    ],
    load: () => import("./commands/up.ts"),
  },
  {
    usage: "down",
    summary: "stop every session and the controller",
    details: "Tasks and mail are kept.",
    example: "roster down",
    flags: [jsonFlag],
    load: from(control, "down"),
  },
  {
    usage: "reload",
    summary: "make the controller read the roster again",
    details: "A roster with an error changes nothing.",
    example: "roster reload",
    flags: [jsonFlag],
    load: from(control, "reload"),
  },
  {
    usage: "status",
    summary: "show who works on what, and what waits for you",
    example: "roster status --watch",
    flags: [{ flags: "-w, --watch", description: "show it again with each change" }, asFlag, jsonFlag],
    load: () => import("./commands/status.ts"),
  },
  {
    usage: "attach <agent>",
    summary: "join a session's terminal",
    details: "Ctrl-B then D leaves it running.",
    example: "roster attach dev",
    load: () => import("./commands/attach.ts"),
  },
  {
    usage: "peek <agent>",
    summary: "print the end of a session's screen",
    example: "roster peek dev-2 --lines 20",
    flags: [
      { flags: "-n, --lines <n>", description: "by default, 50; 0 for all that is kept" },
      asFlag,
      jsonFlag,
    ],
    load: from(sessions, "peek"),
  },
  {
    usage: "nudge <agent> [text]",
    summary: "start or prompt a session",
    details: "By default, it is told to check its inbox and tasks.",
    example: "roster nudge dev",
    flags: [asFlag, jsonFlag],
    load: from(sessions, "nudge"),
  },
  {
    usage: "suspend <agent>",
    summary: "stop an agent's sessions until it is resumed",
    details: "Its tasks and mail wait.",
    example: 'roster suspend dev --reason "The staging database is down"',
    flags: [{ flags: "--reason <text>", description: "for `roster status`" }, asFlag, jsonFlag],
    load: from(sessions, "suspend"),
  },
  {
    usage: "resume <agent>",
    summary: "end a suspension or a quarantine",
    example: "roster resume dev",
    flags: [asFlag, jsonFlag],
    load: from(sessions, "resume"),
  },
];
