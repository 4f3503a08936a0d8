import * as z from "zod";
import { beadOf, parseBeads } from "../../beads/format.ts";
import { importBeads } from "../../beads/import.ts";
import type { Task } from "../../store/task.ts";
import { type Call, operation } from "../operation.ts";

const pageSize = 500;

export const beadsOperations = {
  "task.import": operation({
    input: z.strictObject({ dropDangling: z.boolean().default(false) }),
    operatorOnly: true,
    async run({ team, actor, uploads }, { dropDangling }) {
      const { beads, others } = parseBeads(uploads.splice(0).join(""));
      return {
        ...(await team.work(actor, (work) => importBeads(work, beads, dropDangling))),
        skipped: others,
      };
    },
  }),

  "task.export": operation({
    input: z.strictObject({ all: z.boolean().default(false) }),
    operatorOnly: true,
    async run({ team, emit, signal }: Call<string>, { all }) {
      let page: Task[] = [];
      do {
        const after = page.at(-1)?.id;
        page = await team.store.read(({ tasks }) => tasks.list({ after, limit: pageSize }));
        const shown = page.filter(({ type }) => all || type !== "message");
        await emit(shown.map((task) => `${JSON.stringify(beadOf(task))}\n`).join(""));
      } while (page.length === pageSize && !signal.aborted);
      return null;
    },
  }),
};
