import * as z from "zod";

/** The keys of an agent that describe its Unix account. */
export const accountFields = {
  account: z
    .union([
      z.literal(false),
      z.strictObject({
        name: z.string().optional().describe("The account's name. By default, the agent's."),
        uid: z
          .int()
          .min(0)
          .max(2 ** 31 - 1)
          .optional()
          .describe("A fixed user id. By default NixOS picks one."),
      }),
    ])
    .optional()
    .describe("The agent's Unix account, or `false` for none."),
  sshKeys: z.array(z.string()).optional().describe("Public keys that may log in to the account."),
  shell: z.enum(["bash", "zsh", "fish"]).default("bash").describe("The account's login shell."),
};
