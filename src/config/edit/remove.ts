import { unreadable } from "../../roster/resolve.ts";
import { quote } from "../../roster/text.ts";
import { expecting, findingsAt, originOfAgent, type Proposal, type Workbench } from "./proposal.ts";
import { referencesTo } from "./references.ts";
import type { RemoveEdit } from "./types.ts";
import { wholeOf, withValue } from "./whole.ts";

export function proposeRemove({ before, whole, syntaxOf }: Workbench, { name }: RemoveEdit): Proposal {
  const { file, path } = originOfAgent(before, name);
  const text = path.length === 0 ? null : syntaxOf(file).remove(before.sources.reader.read(file), file, path);
  // Of a config that could not be loaded, nothing is known to compare with.
  const isKnown = before.sources.written.config !== unreadable;
  return {
    overlay: new Map([[file, text]]),
    async objections(after) {
      const unasked = isKnown
        ? await expecting(before, withValue(whole, ["agents", name], undefined))(after)
        : [];
      if (unasked.length > 0) return unasked;
      const remaining = referencesTo(wholeOf(after.sources.written), name);
      return findingsAt(
        isKnown ? before : after,
        remaining,
        false,
        `still refers to ${quote(name)}; change that first`,
      );
    },
  };
}
