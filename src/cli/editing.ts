import { type Command, jsonFlag, yesFlag } from "./command.ts";

export const editingCommands: readonly Command[] = [
  {
    usage: "trust",
    summary: "let this project's TypeScript run, with all your rights",
    example: "roster trust -C ~/my-team",
    flags: [yesFlag, jsonFlag],
    load: () => import("./commands/trust.ts"),
  },
];
