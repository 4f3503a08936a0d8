import { type Command, type Flag, jsonFlag, yesFlag } from "./command.ts";

const approvalFlags: readonly Flag[] = [
  { flags: "-y, --yes", description: "approve the edit" },
  { flags: "--dry-run", description: "show the diff, and change nothing" },
  jsonFlag,
];

export const editingCommands: readonly Command[] = [
  {
    usage: "add <name>",
    summary: "add an agent",
    example: 'roster add docs --role "Writes the manual." --delegate review=qa',
    flags: [
      { flags: "--role <text>", description: "what the agent is for" },
      { flags: "--principle <text>", description: "how it works; repeatable", repeatable: true },
      { flags: "--delegate <work=member>", description: "who takes what; repeatable", repeatable: true },
      { flags: "--escalation <member>", description: "by default, as in defaults, or else the mediator" },
      { flags: "--working-directory <path>", description: "where it works" },
      {
        flags: "--constraint <text>",
        description: "what it must or must not do; repeatable",
        repeatable: true,
      },
      { flags: "--description <text>", description: "a short summary" },
      { flags: "--inline", description: "put it in the config rather than in a file of its own" },
      ...approvalFlags,
    ],
    load: () => import("./commands/add.ts"),
  },
  {
    usage: "rename <agent> <name>",
    summary: "rename an agent, and the roster's references to it",
    details: "It keeps its Unix account. Formulas and orders that name it are only reported.",
    example: "roster rename qa reviewer",
    flags: [{ flags: "--new-account", description: "give it an account of the new name" }, ...approvalFlags],
    load: () => import("./commands/rename.ts"),
  },
  {
    usage: "remove <agent>",
    summary: "remove an agent that nothing refers to",
    example: "roster remove docs",
    flags: approvalFlags,
    load: () => import("./commands/remove.ts"),
  },
  {
    usage: "set <path> [value]",
    summary: "change a value of an agent, the team or your config",
    example: "roster set dev.delegation.review qa",
    flags: [
      { flags: "--append", description: "add the value to the end of a list" },
      { flags: "--unset", description: "remove the value", conflicts: ["append"] },
      { flags: "--user", description: "edit your own config rather than the project" },
      ...approvalFlags,
    ],
    load: () => import("./commands/set.ts"),
  },
  {
    usage: "import <path...>",
    summary: "bring in Claude Code, Codex and OpenCode agents",
    details: "Each becomes a file in agents/.",
    example: "roster import .claude/agents",
    flags: [
      { flags: "--rename <file=name>", description: "give this file's agent another name", repeatable: true },
      { flags: "--skip <path>", description: "leave out this file or folder", repeatable: true },
      { flags: "--dry-run", description: "write nothing, and list what would be written" },
      yesFlag,
      jsonFlag,
    ],
    load: () => import("./commands/import.ts"),
  },
  {
    usage: "trust",
    summary: "let this project's code run, with all your rights",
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
