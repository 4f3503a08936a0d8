// One try at telling a person. Neither throws: each gives nothing, or why it failed.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, systemCause } from "../../../files/system-error.ts";
import type { SecretReference } from "../../../roster/schema/secret.ts";
import { redact } from "../../../roster/secret-text.ts";
import { quote } from "../../../roster/text.ts";

export interface Failure {
  fault: string;
  /** For the controller's own log alone. */
  detail?: string;
}

/** The name under which systemd hands the controller a webhook's file, which it may not read itself. */
const credential = "notify-webhook";

/** The mail goes to stdin, and no shell is involved. It ends when the program does, whatever that has left running. */
export function runWith(
  [program = "", ...args]: readonly string[],
  json: string,
  cwd: string,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  return new Promise<Failure | undefined>((resolve, reject) => {
    signal.throwIfAborted();
    // A group of its own, so that a script's children end with it.
    const child = spawn(program, args, { cwd, detached: true, stdio: ["pipe", "ignore", "pipe"] });
    let said = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      said = (said + text).slice(-1000);
    });
    child.stdin.on("error", () => {}).end(`${json}\n`);
    const kill = (): void => {
      try {
        if (child.pid !== undefined) process.kill(-child.pid, "SIGKILL");
      } catch {
        // It has just ended.
      }
    };
    signal.addEventListener("abort", kill);
    child.on("error", reject).on("exit", (code, killer) => {
      signal.removeEventListener("abort", kill);
      const fault = code === null ? `it was killed by ${killer}` : `it exited with ${code}`;
      setImmediate(() => {
        child.stderr.destroy();
        resolve(code === 0 ? undefined : { fault, detail: redact(said.trim()) });
      });
    });
  }).catch((error) => ({ fault: `it could not be started: ${systemCause(error) ?? "name a program"}` }));
}

async function addressOf(webhook: string | SecretReference): Promise<string | Failure> {
  if (typeof webhook === "string") return webhook;
  const { file, env = "" } = webhook;
  if (file === undefined) return process.env[env] ?? { fault: `the variable ${quote(env)} is not set` };
  const folder = process.env.CREDENTIALS_DIRECTORY;
  const path = folder && existsSync(join(folder, credential)) ? join(folder, credential) : file;
  return readFile(path, "utf8").catch((error) => ({
    fault: `${quote(file)} cannot be read: ${systemCause(error)}`,
  }));
}

/** The address may be a secret, and an error's message may quote it, so only codes are reported. */
export async function postTo(
  webhook: string | SecretReference,
  json: string,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  const address = await addressOf(webhook);
  if (typeof address !== "string") return address;
  const url = URL.canParse(address.trim()) ? new URL(address.trim()) : undefined;
  if (url === undefined || !["http:", "https:"].includes(url.protocol))
    return { fault: "its address does not start with http:// or https://, or is not whole" };
  try {
    const login = url.username && `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
    [url.username, url.password] = ["", ""];
    const headers = {
      "content-type": "application/json",
      ...(login && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
    };
    // A redirect would send the mail somewhere that nobody named, or turn the POST into a GET that succeeds.
    const response = await fetch(url, { method: "POST", headers, body: json, redirect: "manual", signal });
    await response.body?.cancel();
    return response.ok ? undefined : { fault: `it answered with the status ${response.status}` };
  } catch (error) {
    const code = errorCode(Object(error).cause);
    return { fault: `it could not be reached${code ? ` (${code})` : ""}` };
  }
}
