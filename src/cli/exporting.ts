import { type Command, from, jsonFlag } from "./command.ts";

const store = (): Promise<typeof import("./commands/store.ts")> => import("./commands/store.ts");

export const exportCommand: Command = {
  usage: "export",
  summary: "back up the team's state, or write a Gas City pack",
  example: "roster export gascity ../team-pack",
  subcommands: [
    {
      usage: "state <file>",
      summary: "back up every task, mail and event, while the team runs",
      example: "roster export state backup.jsonl",
      flags: [jsonFlag],
      load: from(store, "exportToFile"),
    },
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

export const storeCommand: Command = {
  usage: "store",
  summary: "restore a backup, or move to PostgreSQL",
  details: "Both fill an empty store, while the controller is stopped.",
  example: "roster store import backup.jsonl",
  subcommands: [
    {
      usage: "import <file>",
      summary: "restore a backup that `roster export state` wrote",
      example: "roster store import backup.jsonl",
      flags: [jsonFlag],
      load: from(store, "importFromFile"),
    },
    {
      usage: "move",
      summary: "copy the SQLite store into PostgreSQL, verify it, and keep the old file",
      example: "roster store move",
      flags: [jsonFlag],
      load: from(store, "move"),
    },
  ],
};
