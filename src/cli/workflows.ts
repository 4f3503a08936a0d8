import { type Command, jsonFlag } from "./command.ts";

export const formulaCommand: Command = {
  usage: "formula",
  summary: "look at workflows that can be slung",
  example: "roster formula show ship",
  subcommands: [
    {
      usage: "list",
      summary: "list the project's formulas and your own",
      example: "roster formula list",
      flags: [jsonFlag],
      load: () => import("./commands/formula-list.ts"),
    },
    {
      usage: "show <formula>",
      summary: "draw the steps of a formula, given its name or its file",
      example: "roster formula show formulas/ship.toml",
      flags: [jsonFlag],
      load: () => import("./commands/formula-show.ts"),
    },
  ],
};
