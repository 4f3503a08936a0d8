// Undoes what the adapters add to an agent's PROMPT.md and to its limits.
import type { Sections } from "../../roster/prompt.ts";
import { withoutFinalNewlines } from "../../roster/text.ts";
import { notesMarker } from "../parts/agent-file.ts";
import { limitNotes } from "../parts/prose.ts";
import { editingTools } from "../tools/vocabulary.ts";
import { splitPrompt } from "./sections.ts";
import type { Limits } from "./source.ts";

/** The limits for which `limitNotes` writes exactly this note. */
function limitsIn(note: string): Limits | undefined {
  const names = /`(.*)`/s.exec(note)?.[1]?.split("`, `") ?? [];
  const readings: Limits[] = [{ tools: names }, { denyTools: names }, { readOnly: true }];
  return readings.find((limits) => limitNotes(limits)[0] === note);
}

/** Undefined unless all of the text is ours: a note that a person added keeps the whole text as the role. */
export function readInstructions(body: string): { sections: Sections; limits: Limits } | undefined {
  const whole = splitPrompt(body);
  if (whole !== undefined) return { sections: whole, limits: {} };
  const marker = `\n${notesMarker}\n- `;
  const at = body.lastIndexOf(marker);
  const sections = at === -1 ? undefined : splitPrompt(body.slice(0, at));
  const notes = withoutFinalNewlines(body.slice(at + marker.length))
    .split("\n- ")
    .map(limitsIn);
  if (sections === undefined || notes.includes(undefined)) return undefined;
  return { sections, limits: Object.assign({}, ...notes) };
}

/** Both limits at once. To be denied every tool that edits is to be `readOnly`, which more harnesses can enforce. */
export function combineLimits(keys: Limits, notes: Limits): Limits {
  const tools = keys.tools?.filter((tool) => notes.tools?.includes(tool) ?? true) ?? notes.tools;
  const denied = [...new Set([...(notes.denyTools ?? []), ...(keys.denyTools ?? [])])];
  const editsNothing = editingTools.every((tool) => denied.includes(tool));
  const denyTools = denied.filter((tool) => !editsNothing || !editingTools.includes(tool));
  return {
    tools,
    denyTools: denyTools.length > 0 ? denyTools : undefined,
    readOnly: keys.readOnly || notes.readOnly || editsNothing || undefined,
  };
}
