// Everything that can be asked of the controller.
import type { Client } from "../../protocol/client.ts";
import type { ApiOf } from "../operation.ts";
import { backupOperations } from "./backup.ts";
import { beadsOperations } from "./beads.ts";
import { controlOperations } from "./control.ts";
import { dispatchOperations } from "./dispatch.ts";
import { eventOperations } from "./events.ts";
import { mailOperations } from "./mail.ts";
import { orderOperations } from "./orders.ts";
import { runnerOperations } from "./runner.ts";
import { sessionOperations } from "./sessions.ts";
import { statusOperations } from "./status.ts";
import { taskOperations } from "./tasks.ts";

export const operations = {
  ...controlOperations,
  ...taskOperations,
  ...beadsOperations,
  ...backupOperations,
  ...mailOperations,
  ...dispatchOperations,
  ...eventOperations,
  ...orderOperations,
  ...sessionOperations,
  ...statusOperations,
  ...runnerOperations,
};

export type TeamApi = ApiOf<typeof operations>;
export type TeamClient = Client<TeamApi>;
