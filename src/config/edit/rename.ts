import { extname } from "node:path";
import { type Finding, RosterError, refuse } from "../../roster/finding.ts";
import { members } from "../../roster/team.ts";
import { quote } from "../../roster/text.ts";
import { agentsFolder, isCode } from "../discover.ts";
import { caught, type Overlay } from "../reader.ts";
import { isEditable } from "./confine.ts";
import {
  demandFreeName,
  findingsAt,
  originOfAgent,
  type Proposal,
  type State,
  type Workbench,
} from "./proposal.ts";
import { namesIn, referencesTo, renamed } from "./references.ts";
import { isBareName, isPlainReference, type Renaming, rewrite, type Scanned } from "./rename-text.ts";
import type { Token } from "./syntax.ts";
import type { RenameEdit } from "./types.ts";
import { differences, wholeOf, withValue } from "./whole.ts";

/** The project's own loaded files that hold the name at all. Markdown is one long text. */
function scan({ before, syntaxOf }: Workbench, name: string): Scanned[] {
  return [...before.compiled.texts].flatMap(([file, text]) => {
    if (typeof text !== "string" || !text.includes(name) || !isEditable(file)) return [];
    const prose: Token = { kind: "text", start: 0, end: text.length, quoted: true, owners: [] };
    const isProse = !isCode(file) && !/\.jsonc?$/.test(file);
    return [{ file, text, tokens: isProse ? [prose] : syntaxOf(file).tokens(text, file) }];
  });
}

function newFile({ to, file }: Renaming): string | undefined {
  return file && `${agentsFolder}/${to}${extname(file)}`;
}

function overlayFor(
  before: State,
  files: Scanned[],
  renaming: Renaming,
  chosen: Map<Token, string>,
): Overlay {
  const overlay = new Map<string, string | null>(
    files.map((one) => [one.file, rewrite(one, renaming, chosen)]),
  );
  const [from, to] = [renaming.file, newFile(renaming)];
  if (from === undefined || to === undefined) return overlay;
  return overlay.set(to, overlay.get(from) ?? before.sources.reader.read(from)).set(from, null);
}

/**
 * `"dev"` in a helper may be a delegate, or a branch. Each doubtful one is given a name of its own for a trial load,
 * and those that arrive where the roster holds a member's name are references.
 */
async function followReferences(bench: Workbench, renaming: Renaming): Promise<Overlay> {
  const { from, to } = renaming;
  const files = scan(bench, from);
  const bare = files.flatMap((one) => one.tokens.filter((token) => isBareName(one, token, from)));
  const chosen = new Map(bare.filter(isPlainReference).map((token) => [token, to]));
  const overlay = (names: Map<Token, string>): Overlay => overlayFor(bench.before, files, renaming, names);
  const namesAfter = async (names: Map<Token, string>): Promise<Set<string>> =>
    new Set(namesIn(wholeOf((await bench.tryOut(overlay(names))).sources.written)));

  // Keys are tried last and apart, since renaming one more often breaks the code that reads it.
  for (const wantsValues of [true, false]) {
    const doubtful = bare.filter((token) => !chosen.has(token) && (token.kind === "value") === wantsValues);
    if (doubtful.length === 0 || !(await namesAfter(chosen)).has(from)) continue;
    const trial = new Map(doubtful.map((token, at) => [token, `${to}-trial-${at}`]));
    const arrived = await namesAfter(new Map([...chosen, ...trial]));
    for (const [token, name] of trial) if (arrived.has(name)) chosen.set(token, to);
  }
  return overlay(chosen);
}

export async function proposeRename(
  bench: Workbench,
  { from, to, newAccount }: RenameEdit,
): Promise<Proposal> {
  const { before, syntaxOf } = bench;
  const { draft } = before;
  const origin = originOfAgent(before, from);
  if (draft === undefined) throw new RosterError(before.findings);
  demandFreeName(before, to);
  if (members(draft).includes(to)) refuse("name", `${quote(to)} is the name of a person on the team`);
  const renaming = { from, to, file: origin.path.length === 0 ? origin.file : undefined };
  const overlay = new Map(await followReferences(bench, renaming));
  let expected = renamed(draft, from, to);

  const account = draft.agents[from]?.account;
  if (!newAccount && account !== false && account?.name === undefined) {
    const file = newFile(renaming) ?? origin.file;
    const path = [...(renaming.file ? [] : ["agents", to]), "account", "name"];
    const text = overlay.get(file) ?? before.sources.reader.read(file);
    try {
      overlay.set(file, syntaxOf(file).set(text, file, path, from));
    } catch (thrown) {
      caught(thrown);
      const remedy = `set it to ${quote(from)} by hand to keep the Unix account, or pass --new-account`;
      refuse("edit", `\`account.name\` cannot be added to what is computed; ${remedy}`, {
        file: origin.file,
      });
    }
    expected = withValue(expected, ["agents", to, "account", "name"], from);
  }

  const objections = async (after: State): Promise<Finding[]> => {
    // With no draft there is an error of shape, which is reported as such.
    const unasked = after.draft === undefined ? [] : differences(expected, after.draft);
    const isEffective = unasked.length > 0;
    const paths = (isEffective ? unasked : referencesTo(wholeOf(after.sources.written), from)).map((path) =>
      path[0] === "agents" && path[1] === to ? path.with(1, from) : path,
    );
    const fault = `is computed in a way that a rename of ${quote(from)} cannot follow; write it out first`;
    return findingsAt(before, paths, isEffective, fault);
  };
  return { overlay, objections };
}
