import type { Command, Flag } from "./command.ts";

const homeFlag: Flag = { flags: "--home <dir>", description: "by default, this user's" };

/** What the Nix modules run. They always come with their own version of the command, so this may change. */
export const hostCommand: Command = {
  usage: "host",
  summary: "steps of a deployment, which the Nix modules run",
  example: "roster host account dev",
  hidden: true,
  subcommands: [
    {
      usage: "account [agent]",
      summary: "write an agent's harness files into its home; with no agent, take them out again",
      example: "roster host account dev --working-directory /home/dev/work",
      flags: [
        homeFlag,
        { flags: "--working-directory <dir>", description: "the agent's, as an absolute path" },
        {
          flags: "--beside <dir>",
          description: "write nothing, and fail if these home-manager files overlap",
        },
      ],
      load: () => import("./commands/host-account.ts"),
    },
    {
      usage: "managed <folder> <bash> <jq> <accounts>",
      summary: "write the host-wide gate and settings; accounts is a JSON file that maps each to its agent",
      example: "roster host managed out /bin/bash /usr/bin/jq accounts.json",
      load: () => import("./commands/host-managed.ts"),
    },
    {
      usage: "runner <agent>",
      summary: "run an agent's sessions for the controller at ROSTER_SOCKET",
      example: "roster host runner dev",
      load: () => import("./commands/host-runner.ts"),
    },
    {
      usage: "hooks",
      summary: "print what `roster hook` needs to know of the manifest",
      example: "roster host hooks > hooks.json",
      load: () => import("./commands/host-hooks.ts"),
    },
  ],
};
