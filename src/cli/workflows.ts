import { asFlag, type Command, from, jsonFlag } from "./command.ts";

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

const order = (): Promise<typeof import("./commands/order.ts")> => import("./commands/order.ts");

export const orderCommand: Command = {
  usage: "order",
  summary: "see and fire the work that starts by itself",
  example: "roster order list",
  subcommands: [
    {
      usage: "list",
      summary: "list the orders, with the last and next run of each",
      example: "roster order list",
      flags: [asFlag, jsonFlag],
      load: from(order, "list"),
    },
    {
      usage: "show <name>",
      summary: "show an order, and what its command last printed",
      example: "roster order show nightly",
      flags: [asFlag, jsonFlag],
      load: from(order, "show"),
    },
    {
      usage: "run <name>",
      summary: "fire an order now, whatever its trigger",
      example: "roster order run nightly",
      flags: [asFlag, jsonFlag],
      load: from(order, "run"),
    },
    {
      usage: "history <name>",
      summary: "list an order's latest runs, newest first",
      example: "roster order history nightly",
      flags: [asFlag, jsonFlag],
      load: from(order, "history"),
    },
  ],
};
