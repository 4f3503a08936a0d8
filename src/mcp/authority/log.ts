// The record of tool calls. It holds no input, result or reason, since any of them may hold a secret.
import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { userFolder } from "../../config/user-folders.ts";
import { attempt, unlessMissing } from "../../files/system-error.ts";

const mostBytes = 16 * 2 ** 20;

export interface LogEntry {
  /** The same in both lines of a call that ran. */
  call: string;
  project: string | null;
  agent: string | null;
  /** Null for a name that no tool has, which may be any text. */
  tool: string | null;
  event: "allowed" | "denied" | "invalid" | "succeeded" | "failed";
  /** What decided. */
  by?: "grants" | "guard" | "person" | "nobody";
  handler?: string | undefined;
}

/** One write for each line, so that several servers can share the file. */
export function logCall(entry: LogEntry): void {
  const path = join(userFolder("XDG_STATE_HOME"), "tool-calls.jsonl");
  const line = JSON.stringify({ version: 1, time: new Date().toISOString(), ...entry });
  attempt("write", path, () => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    unlessMissing(() => statSync(path).size > mostBytes && renameSync(path, `${path}.1`));
    appendFileSync(path, `${line}\n`, { mode: 0o600 });
  });
}
