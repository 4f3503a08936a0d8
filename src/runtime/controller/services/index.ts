// Everything that the controller does unasked.
import type { AfterClose } from "../../work/context.ts";
import { closeFinishedConvoys } from "../../work/convoys.ts";
import type { Service } from "../team.ts";
import { releaseLeases } from "./leases.ts";
import { enforceRetention } from "./retention.ts";

export const services: readonly Service[] = [releaseLeases, enforceRetention];

/** In this order, in the transaction of every close. */
export const afterClose: readonly AfterClose[] = [closeFinishedConvoys];
