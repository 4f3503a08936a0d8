import * as z from "zod";
import { refuse } from "../../../roster/finding.ts";
import { exportState } from "../../store/backup.ts";
import { type Call, operation } from "../operation.ts";

export const backupOperations = {
  "state.export": operation({
    input: z.strictObject({}),
    operatorOnly: true,
    run: ({ team, emit, signal }: Call<string>) =>
      exportState(team.store, (text) =>
        signal.aborted ? refuse("connection", "nobody reads on") : emit(text),
      ),
  }),
};
