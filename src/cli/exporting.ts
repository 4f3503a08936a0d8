import { type Command, jsonFlag } from "./command.ts";

export const exportCommand: Command = {
  usage: "export",
  summary: "write the team in a form that other programs read",
  example: "roster export gascity ../team-pack",
  subcommands: [
    {
      usage: "gascity <dir>",
      summary: "write a Gas City pack, and say what it cannot enforce",
      example: "roster export gascity ../team-pack --name team",
      flags: [
        {
          flags: "--name <name>",
          description: "the name under which a city imports the pack (default: team)",
        },
        { flags: "--dry-run", description: "write nothing, and list what would change" },
        { flags: "--force", description: "replace edited and foreign files, keeping a copy of each" },
        jsonFlag,
      ],
      load: () => import("./commands/export-gascity.ts"),
    },
  ],
};
