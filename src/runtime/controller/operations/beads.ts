import * as z from "zod";
import { refuse } from "../../../roster/finding.ts";
import { beadOf, parseBeads } from "../../beads/format.ts";
import { importBeads } from "../../beads/import.ts";
import type { View } from "../../store/store.ts";
import type { Task } from "../../store/task.ts";
import { type Call, operation } from "../operation.ts";

const pageSize = 500;

/** A wisp may have expired since the last page, and nothing comes after a task that is gone. */
async function pageAfter({ tasks }: View, page: readonly Task[]): Promise<Task[]> {
  if (page.length === 0) return tasks.list({ limit: pageSize });
  for (const { id } of page.toReversed())
    if ((await tasks.get(id)) !== undefined) return tasks.list({ after: id, limit: pageSize });
  return refuse("export", "wisps expired during the export, which is incomplete; run it again");
}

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
        const before = page;
        page = await team.store.read((view) => pageAfter(view, before));
        const shown = page.filter(({ type }) => all || type !== "message");
        await emit(shown.map((task) => `${JSON.stringify(beadOf(task))}\n`).join(""));
      } while (page.length === pageSize && !signal.aborted);
      return null;
    },
  }),
};
