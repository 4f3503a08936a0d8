import { harnessIds } from "../roster/harness-ids.ts";
import { tierNames } from "../roster/tiers.ts";
import { abilities } from "../routing/abilities.ts";
import { difficultySpellings } from "../routing/difficulty.ts";
import { type Command, type Flag, jsonFlag } from "./command.ts";

export const mcpCommand: Command = {
  usage: "mcp",
  summary: "serve roster's tools to a harness, over stdio",
  example: "claude mcp add roster -- roster mcp",
  flags: [
    { flags: "--as <agent>", description: "serve only this agent's grants and its running team's tools" },
  ],
  load: () => import("./commands/mcp.ts"),
};

const harnessFlag: Flag = {
  flags: "--harness <id>",
  description: "by default, the one that is set up or installed",
  choices: harnessIds,
};
const approveFlag: Flag = { flags: "-y, --yes", description: "approve without being asked" };
const answers = ["model", ...tierNames, "effort", "efforts", "can", "concurrency", "program", "apply"];

const setup: Command = {
  usage: "setup",
  summary: "choose the models that routing may use",
  example: "roster setup --routine haiku --standard sonnet --high opus --review opus --concurrency 3",
  flags: [
    harnessFlag,
    {
      flags: "--scope <scope>",
      description: "this workspace, or all without one",
      choices: ["project", "global"],
    },
    { flags: "--model <id>", description: "one model for everything", conflicts: tierNames },
    ...tierNames.map((tier) => ({ flags: `--${tier} <id>`, description: `the model of the ${tier} tier` })),
    { flags: "--effort <[tier=]level>", description: "a level, a policy or auto", repeatable: true },
    { flags: "--concurrency <n>", description: "confirm how many workers may run at once" },
    {
      flags: "--can <ability>",
      description: "confirm what no probe shows",
      choices: abilities,
      repeatable: true,
    },
    {
      flags: "--efforts <list>",
      description: "confirm the efforts of a harness with no probe, lowest first",
    },
    { flags: "--program <path>", description: "the harness's real program" },
    { flags: "--apply", description: "with one model, make the harness start on it, once approved" },
    { flags: "-y, --yes", description: "keep the earlier answers or the model in use, and approve --apply" },
    {
      flags: "--check",
      description: "change nothing; exit 0 only when ready",
      conflicts: [...answers, "reset"],
    },
    { flags: "--reset", description: "delete the profile", conflicts: answers },
    jsonFlag,
  ],
  load: () => import("./commands/setup.ts"),
};

const fromFiles = ["host", "profile", "now", "declined"];

const route: Command = {
  usage: "route",
  summary: "choose the topology, models and effort for a task",
  example: "roster route --difficulty demanding",
  flags: [
    { flags: "--task <file>", description: "the task and its tickets; by default, one moderate pass" },
    { flags: "--difficulty <level>", description: "in place of the task's", choices: difficultySpellings },
    { flags: "--as <agent>", description: "the agent whose delegation keys the tickets name" },
    { ...harnessFlag, conflicts: ["host"] },
    { flags: "--host <file>", description: "evidence about the host, in place of a probe" },
    { flags: "--profile <file>", description: "a profile for this run, in place of the stored one" },
    { flags: "--active <file>", description: "evidence of the model in use" },
    { flags: "--now <time>", description: "the time of this run, as ISO 8601 with a zone" },
    { flags: "--declined", description: "the preview was declined: stay on the model in use" },
    { flags: "--preview", description: "freeze the change to the harness's settings", conflicts: fromFiles },
    { flags: "--apply", description: "preview it, ask, write it and read it back", conflicts: fromFiles },
    approveFlag,
    jsonFlag,
  ],
  load: () => import("./commands/route.ts"),
};

function step(name: "show" | "approve" | "decline" | "apply" | "validate", summary: string): Command {
  return {
    usage: `${name} <id>`,
    summary,
    example: `roster preview ${name} "$id"`,
    flags: name === "approve" ? [approveFlag, jsonFlag] : [jsonFlag],
    load: async () => ({ run: (await import("./commands/preview.ts"))[name] }),
  };
}

const preview: Command = {
  usage: "preview",
  summary: "approve and apply a change that routing previewed",
  example: 'roster preview approve "$id"',
  subcommands: [
    step("show", "print a preview's diff and state"),
    step("approve", "read a preview and approve it; for a person to run"),
    step("decline", "refuse a preview for good"),
    step("apply", "write an approved preview, and read it back"),
    step("validate", "ask the harness whether a preview is in effect"),
  ],
};

export const routingCommands: readonly Command[] = [setup, route, preview];
