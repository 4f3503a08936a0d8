import type { Registry } from "../extensions/registry.ts";
import { note } from "./terminal.ts";

/** Shows what the handlers of `ui.notes` add to a view. On stderr, so that the result stays as it is. */
export async function printNotes(registry: Registry, view: "graph" | "show"): Promise<void> {
  const notes = await registry.fire("ui.notes", { view, agent: null }, ({ message }) => note(message));
  for (const { item } of notes) note(String(item));
}
