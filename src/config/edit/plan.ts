// Works out an edit and checks its outcome, in memory. Nothing is written here.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Finding, failure, RosterError } from "../../roster/finding.ts";
import { memberName } from "../../roster/text.ts";
import { openProject, type ProjectOptions } from "../load.ts";
import type { Overlay } from "../reader.ts";
import { userConfigFolder } from "../user.ts";
import { proposeAdd } from "./add.ts";
import { demandWritable } from "./confine.ts";
import { settleEdits } from "./journal.ts";
import type { Proposal, State, Workbench } from "./proposal.ts";
import { proposeRemove } from "./remove.ts";
import { proposeRename } from "./rename.ts";
import { proposeSet } from "./set.ts";
import { loadSyntaxes } from "./syntax.ts";
import { basisOf, compileThrough, compileUserConfig, hashOfPlan, stateOf } from "./target.ts";
import type { Edit, EditPlan, FileChange } from "./types.ts";
import { blockingErrors, diffOf, noticesOf } from "./verdict.ts";
import { wholeOf } from "./whole.ts";

function withPlainNames(edit: Edit): Edit {
  if (edit.action === "rename") return { ...edit, from: memberName(edit.from), to: memberName(edit.to) };
  return "name" in edit ? { ...edit, name: memberName(edit.name) } : edit;
}

function propose(bench: Workbench, edit: Edit): Proposal | Promise<Proposal> {
  switch (edit.action) {
    case "add":
      return proposeAdd(bench, edit);
    case "rename":
      return proposeRename(bench, edit);
    case "remove":
      return proposeRemove(bench, edit);
    default:
      return proposeSet(bench, edit);
  }
}

function changesOf({ project: { root }, sources }: State, overlay: Overlay): FileChange[] {
  const changes = [...overlay]
    .map(([path, after]) => ({
      path,
      before: existsSync(join(root, path)) ? sources.reader.read(path) : null,
      after,
    }))
    .filter(({ before, after }) => before !== after);
  for (const { path } of changes) demandWritable(root, path);
  return changes;
}

/** A line of a text that is not on disk would point at the wrong place. */
function unplaced(findings: readonly Finding[], root: string, changes: readonly FileChange[]): Finding[] {
  const changed = new Set(changes.map(({ path }) => join(root, path)));
  return findings.map((finding) =>
    changed.has(resolve(root, finding.file ?? "")) ? { ...finding, line: null, column: null } : finding,
  );
}

async function open(scope: EditPlan["scope"], options: ProjectOptions): Promise<State> {
  if (scope === "project") return stateOf(scope, await openProject(options));
  await settleEdits(userConfigFolder());
  return stateOf(scope, await compileUserConfig());
}

/** Throws a `RosterError` when the edit cannot be made safely, or would leave an error that it should not. */
export async function planEdit(asked: Edit, options: ProjectOptions = {}): Promise<EditPlan> {
  const edit = withPlainNames(asked);
  const scope = "user" in edit && edit.user ? "user" : "project";
  const before = await open(scope, options);
  const { root } = before.project;
  const tryOut = async (overlay: Overlay): Promise<State> =>
    stateOf(scope, await compileThrough(before.compiled, overlay));
  const syntaxOf = await loadSyntaxes([...before.compiled.texts.keys()]);
  const { overlay, objections } = await propose(
    { before, whole: wholeOf(before.sources.written), syntaxOf, tryOut },
    edit,
  );

  const changes = changesOf(before, overlay);
  const after = changes.length === 0 ? before : await tryOut(overlay);
  const demandNone = (errors: Finding[]): void => {
    const heading = failure(
      "edit",
      "nothing was changed, because the config would have these errors afterwards",
    );
    if (errors.length > 0) throw new RosterError([heading, ...unplaced(errors, root, changes)]);
  };
  if (changes.length > 0) {
    const errors = blockingErrors(edit, before.findings, after.findings);
    // What does not load cannot be compared.
    if (after.sources.findings.length > before.sources.findings.length) demandNone(errors);
    const objected = await objections(after);
    if (objected.length > 0) throw new RosterError(objected);
    demandNone(errors);
  }
  const plan = {
    scope,
    root,
    changes,
    diff: diffOf(changes),
    notices: await noticesOf(edit, changes, after),
    findings: unplaced(after.findings, root, changes),
    basis: basisOf(before.compiled),
  } as const;
  return { ...plan, hash: hashOfPlan(plan) };
}
