import type { Output } from "../../files/plan.ts";
import renderPlugin from "./hook-plugin.js.hbs";
import { type Hooks, hookCommands } from "./hooks.ts";

/** OpenCode's and Pi's hooks are code. In a project, `folder` must lie two below its root. */
export function hookPlugin(harness: "opencode" | "pi", hooks: Hooks | undefined, folder: string): Output[] {
  const commands = hookCommands(harness, hooks);
  if (commands.length === 0) return [];
  const events = JSON.stringify(Object.fromEntries(commands), null, 2);
  return [{ path: `${folder}/roster-hooks.js`, content: renderPlugin({ events, isPi: harness === "pi" }) }];
}
