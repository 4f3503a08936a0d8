import * as z from "zod";
import { refuse } from "../../../roster/finding.ts";
import { operation } from "../operation.ts";

const nothing = z.strictObject({});
const mostUploads = 2000;

export const controlOperations = {
  ping: operation({
    input: nothing,
    run: async ({ team }) => ({ pid: process.pid, project: team.config.root, store: team.store.state }),
  }),

  reload: operation({
    input: nothing,
    operatorOnly: true,
    async run({ team, actor }) {
      await team.reload(actor);
      return { agents: Object.keys(team.config.roster.agents).length };
    },
  }),

  down: operation({
    input: nothing,
    operatorOnly: true,
    async run({ team }) {
      team.stop();
      return null;
    },
  }),

  /** A file that is larger than a request arrives in parts, for the next operation to take whole. */
  upload: operation({
    input: z.strictObject({ part: z.string() }),
    operatorOnly: true,
    async run({ uploads }, { part }) {
      if (uploads.push(part) > mostUploads)
        refuse("request", `the file is too large, at ${uploads.splice(0).length} parts`);
      return null;
    },
  }),
};
