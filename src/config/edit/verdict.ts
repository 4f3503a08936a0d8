// Whether the outcome of an edit is good enough to write, and what to tell whoever approves it. Pure.
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { Finding } from "../../roster/finding.ts";
import { isCode } from "../discover.ts";
import { guardedData } from "../trust.ts";
import type { State } from "./proposal.ts";
import type { Edit, FileChange } from "./types.ts";

/** The errors that stand in the way: those that are new, or all if a broken config gets no better. */
export function blockingErrors(edit: Edit, before: readonly Finding[], after: readonly Finding[]): Finding[] {
  const [old, left] = [before, after].map((all) => all.filter(({ severity }) => severity === "error"));
  if (old === undefined || left === undefined) return [];
  // An error is the same one after its line, its index or its agent's name has changed.
  const identity = ({ rule, agent, path }: Finding): string => {
    const name = edit.action === "rename" && agent === edit.from ? edit.to : agent;
    return JSON.stringify([rule, name, path.filter((key) => typeof key === "string")]);
  };
  const known = new Set(old.map(identity));
  const fresh = left.filter((finding) => !known.has(identity(finding)));
  return fresh.length > 0 || left.length < old.length ? fresh : left;
}

export function diffOf(changes: readonly FileChange[], context = 3): string {
  const patches = changes.map(({ path, before, after }) =>
    createTwoFilesPatch(
      before === null ? "/dev/null" : `a/${path}`,
      after === null ? "/dev/null" : `b/${path}`,
      before ?? "",
      after ?? "",
      undefined,
      undefined,
      { context, headerOptions: FILE_HEADERS_ONLY },
    ),
  );
  return patches.join("");
}

export async function noticesOf(edit: Edit, changes: readonly FileChange[], after: State): Promise<string[]> {
  const written = changes.filter((change) => change.after !== null).map(({ path }) => path);
  const code = written.filter(isCode);
  const guarded = (await guardedData(after.compiled)).flatMap(({ file }) =>
    written.includes(file) ? [file] : [],
  );
  const notices: [boolean, string][] = [
    [code.length > 0, `${code.join(", ")} will run as code, with all your rights.`],
    [
      guarded.length > 0,
      `${guarded.join(", ")} names commands, endpoints or secrets, which are used with all your rights.`,
    ],
    [
      edit.action === "rename" && edit.newAccount === true,
      "Unless `account.name` is set, the agent gets a new Unix account, and its files stay in the old one's home.",
    ],
    [written.length > 0, "Each file that is written gets mode 0600."],
  ];
  return notices.flatMap(([applies, text]) => (applies ? [text] : []));
}
