// Our lines in a text file that a person writes too. Pure.
import { refuse } from "../../roster/finding.ts";
import { withoutFinalNewlines } from "../../roster/text.ts";
import { type EntryRecord, hashOf } from "../manifest.ts";
import { splice } from "./editor.ts";
import type { BlockEntry } from "./entry.ts";
import type { Merged } from "./merge.ts";

const markers = /^(?:<!--|#) agent-roster: (begin|end)\b.*\n?/gm;

function marker(comment: BlockEntry["comment"], text: string): string {
  return comment === "html" ? `<!-- agent-roster: ${text} -->\n` : `# agent-roster: ${text}\n`;
}

/** Several harnesses may read one file. Each text stands once, and none can end the block early. */
function bodyOf(wanted: readonly BlockEntry[]): string {
  const texts = new Set(wanted.map(({ text }) => withoutFinalNewlines(text).replace(markers, " $&")));
  return `${[...texts].join("\n\n")}\n`;
}

export function mergeBlock(
  text: string,
  file: string,
  wanted: readonly BlockEntry[],
  recorded: readonly EntryRecord[],
): Merged {
  const found = [...text.matchAll(markers)];
  if (!["", "begin,end"].includes(found.map(([, word]) => word).join())) {
    refuse(
      "ownership",
      "the `agent-roster: begin` and `end` lines do not pair up; remove them and what is between",
      { file },
    );
  }
  const [first] = wanted;
  const body = bodyOf(wanted);
  const block =
    first &&
    marker(first.comment, "begin. Generated; edit the roster instead.") + body + marker(first.comment, "end");
  const records: EntryRecord[] = first ? [{ kind: "block", hash: hashOf(body) }] : [];

  const [begin, end] = found;
  if (begin === undefined || end === undefined) {
    const gap = text === "" ? "" : "\n";
    return { text: block ? text + gap + block : text, records, objections: [] };
  }
  const current = hashOf(text.slice(begin.index + begin[0].length, end.index));
  const isOurs = [...recorded, ...records].some(({ hash }) => hash === current);
  // The line break that came with the block goes with it, unless that would join two of the user's lines.
  const stop = end.index + end[0].length;
  const hasGap = text.endsWith(stop === text.length ? "\n" : "\n\n", begin.index);
  const start = begin.index - Number(!block && hasGap);
  return {
    text: splice(text, start, stop, block ?? ""),
    records,
    objections: isOurs ? [] : ["the generated block in this file has been edited"],
  };
}
