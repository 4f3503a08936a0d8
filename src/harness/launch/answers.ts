import { join } from "node:path";
import { editorsFor } from "../../files/entries/editor.ts";
import type { AnswerEntry } from "../../files/entries/entry.ts";
import { mergeIntoFile } from "../../files/entries/shared-file.ts";
import { inspector } from "../../files/snapshot.ts";
import { attempt } from "../../files/system-error.ts";
import { writeAtomically } from "../../files/write.ts";

/** Answers first-run screens in files that wiring the home has made. An answer is not recorded, so it needs no plan. */
export async function answerScreens(home: string, answers: readonly AnswerEntry[]): Promise<void> {
  const editors = await editorsFor(answers);
  for (const answer of answers) {
    const { path } = answer;
    const found = inspector(home)(path);
    if (found.kind !== "file") continue;
    const { text, changed } = mergeIntoFile(`~/${path}`, found.bytes, [answer], [], editors);
    if (changed)
      attempt("write", `~/${path}`, () => writeAtomically(join(home, path), text, { exactMode: found.mode }));
  }
}
