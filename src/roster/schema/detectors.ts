import * as z from "zod";
import { detectorDefaults, highestThreshold } from "../detector-defaults.ts";
import { hints } from "./hints.ts";

function threshold(
  key: keyof typeof detectorDefaults,
  what: string,
): z.ZodOptional<z.ZodUnion<readonly [z.ZodInt, z.ZodLiteral<false>]>> {
  return z
    .union([z.int().min(2).max(highestThreshold), z.literal(false)])
    .optional()
    .describe(`${what} By default ${detectorDefaults[key]}; false for no limit.`);
}

export const detectorTeamFields = {
  detectors: z
    .strictObject({
      repeatedCall: threshold("repeatedCall", "Calls in a row with the same arguments and result."),
      repeatedFailure: threshold("repeatedFailure", "Calls in a row with the same arguments and error."),
      cycle: threshold("cycle", "Rounds of the same 2 to 5 calls, with the same results."),
      failedRepair: threshold("failedRepair", "Times that a call fails alike, whatever is done in between."),
      repeatedOutput: threshold("repeatedOutput", "Turns in a row that end with the same message."),
      idleTurns: threshold("idleTurns", "Turns in a row with no new call or result."),
      polling: threshold("polling", "The limit, in place of the others, for a call that polls."),
      pollingTools: z
        .array(z.string())
        .optional()
        .describe("More tools that poll, by name or as `Bash(gh run view:*)`."),
    })
    .register(hints, { switchesOn: true })
    .optional()
    .describe("When set, an agent that goes round in circles is warned, and then stopped."),
};
