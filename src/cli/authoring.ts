import { graphFormats } from "../roster/graph-formats.ts";
import { type Command, jsonFlag, yesFlag } from "./command.ts";

export const authoringCommands: readonly Command[] = [
  {
    usage: "init [dir]",
    summary: "start a project with a small team",
    details: "It overwrites nothing.",
    example: "roster init my-team --mediator me --yes",
    flags: [
      { flags: "--mediator <name>", description: "the person at whom every escalation ends" },
      yesFlag,
      jsonFlag,
    ],
    load: () => import("./commands/init.ts"),
  },
  {
    usage: "check",
    summary: "report everything that is wrong with the roster",
    example: "roster check --nix",
    flags: [{ flags: "--nix", description: "also have Nix judge the generated module" }, jsonFlag],
    load: () => import("./commands/check.ts"),
  },
  {
    usage: "gen",
    summary: "write the Nix modules and the harnesses' files",
    details: "It checks the roster first, and writes nothing if there is an error.",
    example: "roster gen --dry-run",
    flags: [
      { flags: "--check", description: "write nothing, and fail if an output is out of date" },
      { flags: "--dry-run", description: "write nothing, and list what would change" },
      { flags: "--force", description: "replace edited and foreign files, keeping a copy of each" },
      {
        flags: "--watch",
        description: "run again whenever a source changes",
        conflicts: ["check", "force", "json"],
      },
      jsonFlag,
    ],
    load: () => import("./commands/gen.ts"),
  },
  {
    usage: "prompt <agent>",
    summary: "print an agent's PROMPT.md",
    example: "roster prompt lead",
    flags: [jsonFlag],
    load: () => import("./commands/prompt.ts"),
  },
  {
    usage: "show",
    summary: "print the effective roster, defaults folded in",
    example: "roster show --origins",
    flags: [{ flags: "--origins", description: "list every setting and value, and who set it" }, jsonFlag],
    load: () => import("./commands/show.ts"),
  },
  {
    usage: "extensions",
    summary: "list the extension points and their handlers",
    details: "Handlers are listed in the order in which they run.",
    example: "roster extensions --json",
    flags: [jsonFlag],
    load: () => import("./commands/extensions.ts"),
  },
  {
    usage: "graph",
    summary: "draw who escalates and delegates to whom",
    example: "roster graph --format svg > team.svg",
    flags: [
      {
        flags: "--format <format>",
        description: "by default, the setting ui.graphFormat",
        choices: graphFormats,
      },
      jsonFlag,
    ],
    load: () => import("./commands/graph.ts"),
  },
  {
    usage: "diff <git-ref>",
    summary: "show what has changed, with wider access first",
    example: "roster diff main --format markdown",
    flags: [
      { flags: "--format <format>", description: "by default, text", choices: ["text", "markdown"] },
      jsonFlag,
    ],
    load: () => import("./commands/diff.ts"),
  },
  {
    usage: "doctor",
    summary: "find what is missing or stale, here or on a host",
    example: "roster doctor",
    flags: [
      {
        flags: "--host-file <file>",
        description: "what the host has deployed; by default, /etc/agent-roster/host.json",
      },
      jsonFlag,
    ],
    load: () => import("./commands/doctor.ts"),
  },
];
