// Calls one handler, within its time.
import { Script } from "node:vm";
import type { Handler, HandlerContext } from "./define.ts";
import { defaultTimeoutMs } from "./hook-events.ts";

const slot = Symbol.for("agent-roster.call");
let caller: Script | undefined;

/** A timer cannot interrupt a loop that never yields, and `vm` can. It is no sandbox. */
function interruptibly(work: () => unknown, timeout: number): unknown {
  caller ??= new Script('globalThis[Symbol.for("agent-roster.call")]()');
  Reflect.set(globalThis, slot, work);
  try {
    return caller.runInThisContext({ timeout, displayErrors: false });
  } finally {
    Reflect.deleteProperty(globalThis, slot);
  }
}

/** The handler's answer, or the words that say why it has none. It gets a copy of the event. */
export async function invoke(
  handler: Handler,
  event: unknown,
  context: HandlerContext,
): Promise<{ answer: unknown } | { fault: string }> {
  const { timeoutMs = defaultTimeoutMs } = handler;
  const late = { fault: `took more than ${timeoutMs} ms` };
  const deadline = performance.now() + timeoutMs;
  let timer: NodeJS.Timeout | undefined;
  try {
    const expiry = new Promise((resolve) => {
      timer = setTimeout(resolve, timeoutMs, late);
    });
    const copy = structuredClone(event) as never;
    const answer = await Promise.race([interruptibly(() => handler.run(copy, context), timeoutMs), expiry]);
    return answer === late || performance.now() > deadline ? late : { answer };
  } catch (thrown) {
    const { code, message = thrown } = Object(thrown);
    return code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? late : { fault: `threw: ${String(message)}` };
  } finally {
    clearTimeout(timer);
  }
}
