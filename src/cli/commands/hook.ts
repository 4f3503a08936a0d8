import { hookEvents } from "../../extensions/hook-events.ts";
import { type HookOptions, isHookEvent, runHook } from "../../hook/run.ts";
import { suggester } from "../../roster/suggest.ts";
import { quote } from "../../roster/text.ts";
import { note } from "../terminal.ts";

export async function run(options: HookOptions, [event]: [string]): Promise<number> {
  if (isHookEvent(event)) return runHook(event, options);
  note(`error: there is no event ${quote(event)}; ${suggester(Object.keys(hookEvents))(event)}`);
  return 2;
}
