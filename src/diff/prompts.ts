import { structuredPatch } from "diff";
import { renderPrompt } from "../roster/prompt.ts";
import { maskSecrets } from "../roster/secret-text.ts";
import type { DraftAgent } from "../roster/types.ts";

/** Finding the shortest patch takes time in proportion to its square. */
const mostLinesToAlign = 2000;

/** An old revision may lack a section. */
function promptOfDraft({
  role = "",
  principles = [],
  delegation = {},
  context,
  constraints = [],
}: DraftAgent): string {
  const workingDirectory = context?.workingDirectory ?? "";
  return renderPrompt({ role, principles, delegation, context: { workingDirectory }, constraints });
}

function hunks(before: string, after: string): string[] {
  const patch = structuredPatch("", "", before, after, "", "", {
    context: 2,
    maxEditLength: mostLinesToAlign,
  });
  if (patch !== undefined) {
    return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldLines === 0 ? 0 : oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ]);
  }
  const marked = (sign: string, text: string): string[] =>
    text
      .split("\n")
      .slice(0, -1)
      .map((line) => sign + line);
  const [removed, added] = [marked("-", before), marked("+", after)];
  return [`@@ -${Math.min(1, removed.length)},${removed.length} +1,${added.length} @@`, ...removed, ...added];
}

/** The hunks of a unified diff, or undefined when the prompt is the same. Empty when only a secret differs. */
export function promptPatch(before: DraftAgent | undefined, after: DraftAgent): string | undefined {
  const [was, is] = [before === undefined ? "" : promptOfDraft(before), promptOfDraft(after)];
  return was === is ? undefined : hunks(maskSecrets(was), maskSecrets(is)).join("\n");
}
