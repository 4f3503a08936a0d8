// Reads the command line of a registered hook without commander, which gets any that is not plainly right.
import { hookHarnesses } from "../extensions/hook-events.ts";
import { isHookEvent, runHook } from "./run.ts";

const withValue = ["-C", "--deployed", "--harness", "--via", "--accounts"];

/** Returns only if this is not such a command line. */
export async function runIfHook(args: readonly string[]): Promise<void> {
  const [values, words] = [new Map<string, string>(), [] as string[]];
  for (let at = 0; at < args.length; at++) {
    const [arg = "", value] = args.slice(at);
    if (withValue.includes(arg) && value !== undefined) values.set(args[at++] ?? "", value);
    else if (arg !== "--trust" && arg !== "--unguarded") words.push(arg);
    else values.set(arg, "");
  }
  const [command, event, ...rest] = words;
  const harness = hookHarnesses.find((it) => it === (values.get("--harness") ?? "claude-code"));
  if (command !== "hook" || !isHookEvent(event) || rest.length > 0 || harness === undefined) return;
  await runHook(event, {
    directory: values.get("-C") ?? values.get("--deployed") ?? ".",
    deployed: values.has("--deployed") && !values.has("-C"),
    trust: values.has("--trust"),
    harness,
    unguarded: values.has("--unguarded"),
    via: values.get("--via"),
    accounts: values.get("--accounts"),
  });
}
