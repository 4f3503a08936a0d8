// What went wrong, in words of our own: those of the driver and of a login name the host, the user and the database.
import { errorCode } from "../../files/system-error.ts";
import { failure, RosterError } from "../../roster/finding.ts";

/** The connection is gone or cannot be made. The message says why. */
export class Lost extends Error {}

/** The server undid the transaction in favour of another. */
export class Conflict extends Error {}

const noServer = "no server is listening at its address";
const noAnswer = "the server does not answer";

const reasons: Readonly<Record<string, string>> = {
  ECONNREFUSED: noServer,
  ENOENT: noServer,
  EACCES: "this user may not open its socket",
  ENOTFOUND: "the name of its host is not known",
  EAI_AGAIN: "the name of its host cannot be looked up",
  ETIMEDOUT: noAnswer,
  EHOSTUNREACH: noAnswer,
  ENETUNREACH: noAnswer,
  "25006": "the server is a standby, or is read-only",
  "25P03": "the server ended a transaction that had stalled",
  "28000": "the server has no such role, or its pg_hba.conf does not admit it",
  "28P01": "the server refused the password",
  "3D000": "the server has no such database",
  "42501": "the role lacks a right; it should own the database, or the schema `roster` in it",
  "53100": "the server's disk is full",
  "53300": "the server has too many connections",
  "57P01": "the server is shutting down, or has ended the connection",
  "57P02": "the server has crashed",
  "57P03": "the server is starting or stopping",
};

export function reasonOf(error: unknown): string {
  if (error instanceof Lost || error instanceof RosterError) return error.message;
  const code = errorCode(error) ?? "";
  const text = String(error);
  if (Object.hasOwn(reasons, code)) return String(reasons[code]);
  if (/CERT|TLS|SSL|SIGNATURE/.test(code)) return `TLS failed (${code})`;
  if (/does not support SSL/.test(text)) return "the server does not offer TLS";
  if (/SASL|password/.test(text)) return "the server wants a password";
  if (/timeout/.test(text)) return noAnswer;
  return `the connection was lost${code && ` (${code})`}`;
}

/** For the failure of a statement, about which the server's own words are safe. */
export function faultOf(error: unknown): Error {
  const code = errorCode(error) ?? "";
  if (code === "40P01" || code === "40001") return new Conflict();
  const isFromServer = error instanceof Error && "severity" in error;
  if (!isFromServer || /^(08|57P|25P0[34]|25006)/.test(code)) return new Lost(reasonOf(error));
  const cause = reasons[code] ?? error.message;
  return new RosterError([failure("store", `nothing was changed, as PostgreSQL failed: ${cause}`)]);
}
