// Everything that the controller does unasked.
import type { AfterClose } from "../../work/context.ts";
import { closeFinishedConvoys } from "../../work/convoys.ts";
import { advanceMolecule } from "../../work/workflows/advance.ts";
import type { Service } from "../team.ts";
import { releaseLeases } from "./leases.ts";
import { notifyByCommand, notifyByWebhook } from "./notify.ts";
import { feedObservers } from "./observers.ts";
import { enforceRetention } from "./retention.ts";
import { watchEscalations } from "./stranded.ts";
import { watchStrangers } from "./strangers.ts";
import { superviseSessions } from "./supervisor/supervisor.ts";
import { runWorkflows } from "./workflows/index.ts";

export const services: readonly Service[] = [
  releaseLeases,
  enforceRetention,
  runWorkflows,
  superviseSessions,
  watchEscalations,
  watchStrangers,
  notifyByCommand,
  notifyByWebhook,
  feedObservers,
];

/** In this order, in the transaction of every close. */
export const afterClose: readonly AfterClose[] = [advanceMolecule, closeFinishedConvoys];
