import { type Command, jsonFlag, yesFlag } from "./command.ts";

export const editingCommands: readonly Command[] = [
  {
    usage: "trust",
    summary: "let this project's TypeScript run, with all your rights",
    example: "roster trust -C ~/my-team",
    flags: [
      { flags: "--pin", description: "only until a file that the config loads changes" },
      { flags: "--revoke", description: "take the trust back", conflicts: ["pin"] },
      { flags: "--list", description: "list the trusted projects", conflicts: ["pin", "revoke"] },
      yesFlag,
      jsonFlag,
    ],
    load: () => import("./commands/trust.ts"),
  },
];
