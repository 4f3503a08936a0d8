import { RosterError } from "../../roster/finding.ts";

/** A refusal's own words, or else the error's name and message. */
export function causeOf(error: unknown): string {
  return error instanceof RosterError ? error.message : String(error);
}

/** For the controller's own log, where an error that is no refusal comes with its stack. */
export function traceOf(error: unknown): string {
  return error instanceof RosterError ? error.message : String(Object(error).stack ?? error);
}
