// `roster hook`. It starts on every tool call, so its usual path loads neither commander, zod nor esbuild.
import { readFileSync, readSync, writeSync } from "node:fs";
import { userInfo } from "node:os";
import { type HookEvent, type HookHarness, hookEvents } from "../extensions/hook-events.ts";
import { Registry } from "../extensions/registry.ts";
import { errorCode } from "../files/system-error.ts";
import { refuse } from "../roster/finding.ts";
import { type Answer, answerOf } from "./answer.ts";
import { openHooks, type Where } from "./open.ts";
import { callerOf, parsePayload, textOf } from "./payload.ts";
import { own } from "./plan.ts";
import { respond } from "./respond.ts";

export interface HookOptions extends Where {
  harness?: HookHarness | undefined;
  via?: string | undefined;
  /** The event was registered with no guard, so a failure denies nothing. */
  unguarded?: boolean | undefined;
  /** A JSON file that maps each of a host's accounts to its agent. */
  accounts?: string | undefined;
}

const silence: Answer = { stdout: "", stderr: "", exitCode: 0 };
const [loadingMs, spareMs] = [25_000, 5000];

async function allow(ms: number): Promise<void> {
  (await import("./watchdog.ts")).setDeadline(ms);
}

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  for (;;) {
    const chunk = Buffer.allocUnsafe(65536);
    try {
      const length = readSync(0, chunk);
      if (length === 0) return Buffer.concat(chunks).toString();
      chunks.push(chunk.subarray(0, length));
    } catch (error) {
      // A pipe that does not block has nothing yet. A stream would wait for it, but is slow to load.
      if (errorCode(error) !== "EAGAIN") throw error;
      await new Promise((resolve) => setTimeout(resolve, 2));
    }
  }
}

function accountOwner(file: string | undefined): string | undefined {
  if (file === undefined) return undefined;
  const owners: Record<string, string> = JSON.parse(readFileSync(file, "utf8"));
  try {
    return own(owners, userInfo().username);
  } catch {
    // A user with no entry in the system's list is no agent.
    return undefined;
  }
}

async function answer(event: HookEvent, harness: HookHarness, options: HookOptions): Promise<Answer> {
  const input = await readInput();
  const owner = accountOwner(options.accounts);
  // A host's hooks run for everyone there, and bind only the agents.
  if (options.accounts !== undefined && owner === undefined) return silence;
  const payload = parsePayload(input);
  if ((payload.hook_event_name ?? event) !== event)
    refuse("hook", `the hook's input is not that of ${event}`);

  const caller = callerOf(payload, harness, owner ?? textOf(process.env.ROSTER_AGENT));
  const via = options.via ?? "";
  // Every session has the launch's hook, so the others need not report the same call.
  if (process.env.ROSTER_SOCKET && via !== "project" && via !== "host")
    await (await import("./team.ts")).audit(event, payload, caller);

  const { root, plan, ...opened } = await openHooks(options, () => allow(loadingMs));
  const use = plan.events[event];
  if (use === undefined) return silence;
  let registry = new Registry();
  if (use.budgetMs > 0) {
    await allow(loadingMs);
    registry = await opened.registry();
    await allow(use.budgetMs + spareMs);
  }
  const reply = await respond({ event, payload, caller, via, root, plan, registry });
  return answerOf(reply, event, harness);
}

/** A tool call is denied. For the other events, the registered command knows whether a guard was to be asked. */
function failed(event: HookEvent, options: HookOptions, cause: string): Answer {
  const text = `roster: ${cause}`;
  if (event !== "PreToolUse" || options.unguarded) return { stdout: "", stderr: `${text}\n`, exitCode: 1 };
  return answerOf({ deny: text, context: [], notes: [] }, event, options.harness ?? "claude-code");
}

function writeAll(descriptor: number, text: string): void {
  for (let rest = Buffer.from(text); rest.length > 0; ) {
    try {
      rest = rest.subarray(writeSync(descriptor, rest));
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") return;
    }
  }
}

export function isHookEvent(name: string | undefined): name is HookEvent {
  return own(hookEvents, name) !== undefined;
}

/** Answers as the process exits, so that a handler which exits it, with whatever code, has allowed nothing. */
export async function runHook(event: HookEvent, options: HookOptions): Promise<never> {
  const { harness = "claude-code" } = options;
  let last = failed(event, options, "the config's code ended the hook before it had an answer");
  process.on("exit", () => {
    writeAll(1, last.stdout);
    writeAll(2, last.stderr);
    process.exitCode = last.exitCode;
  });
  // Only the answer may reach the harness.
  Object.defineProperty(process, "stdout", { get: () => process.stderr });
  last = await answer(event, harness, options).catch((error: unknown) =>
    failed(event, options, String(Object(error).message ?? error)),
  );
  return process.exit();
}
