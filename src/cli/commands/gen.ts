import { existsSync } from "node:fs";
import { join } from "node:path";
import { gitAddCommand, type Untracked } from "../../files/git.ts";
import { manifestPath } from "../../files/manifest.ts";
import { type Change, type GenerateOptions, type GenerateResult, generate } from "../../project/generate.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings } from "../findings.ts";
import { withProgress } from "../progress.ts";
import { count, note, printJson, printLines } from "../terminal.ts";

type Options = CommonOptions & GenerateOptions & { watch?: boolean };

const done = { create: "created", update: "updated", delete: "deleted" };

function adviseGitAdd({ paths, ignored }: Untracked, root: string): void {
  if (paths.length === 0) return;
  note(`\nGit does not track ${count(paths.length, "file")}, and a flake sees only tracked files. Run:`);
  note(`  ${gitAddCommand(root, { paths, ignored })}`);
}

/** The modules that are the same in every project would hide the team's own files, so new ones are only counted. */
function listDone(changes: readonly Change[]): string[] {
  const isStock = ({ action, path }: Change): boolean =>
    action === "create" && /^modules\/(?!generated\/)/.test(path);
  const stock = changes.filter(isStock).length;
  const line = ({ action, path }: Change): string => `${done[action]} ${path}`;
  if (stock <= 10) return changes.map(line);
  return [...changes.filter((it) => !isStock(it)).map(line), `created ${stock} more files in modules/`];
}

/** After the first run in a project that `init` has made. */
function adviseNextSteps({ changes, root }: GenerateResult): void {
  const isFirst = changes.some(({ action, path }) => action === "create" && path === manifestPath);
  if (!isFirst || !existsSync(join(root, "flake.nix"))) return;
  note("\nTo run the team here: roster up --detach");
  note("To deploy it, commit these files, then run: nix flake check");
}

function report({ ok, changes, unchanged, backup }: GenerateResult, options: GenerateOptions): void {
  if (!options.check)
    printLines(
      options.dryRun ? changes.map(({ action, path }) => `would ${action} ${path}`) : listDone(changes),
    );
  if (ok && changes.length === 0) printLines([`Up to date: ${count(unchanged.length, "file")}.`]);
  if (!ok && !options.check && !options.dryRun) note("Nothing was written.");
  if (backup !== null) note(`Copies of what was replaced are in ${backup}.`);
}

async function generateOnce(options: Options): Promise<GenerateResult> {
  const result = await withProgress("Checking the roster", () => generate(options));
  if (options.json) {
    printJson(result);
  } else {
    printFindings(result.findings, options.directory);
    report(result, options);
    if (!options.check && !options.dryRun) adviseNextSteps(result);
    adviseGitAdd(result.untracked, result.root);
  }
  return result;
}

async function keepGenerating(options: Options): Promise<never> {
  const { watchProject } = await import("../../project/watch.ts");
  const { reportFailure } = await import("../failure.ts");
  return watchProject(options, async () => {
    try {
      const { changes, unchanged } = await generateOnce(options);
      return [...changes.map(({ path }) => path), ...unchanged];
    } catch (error) {
      reportFailure(error, options);
      return [];
    } finally {
      note("Watching for changes. Ctrl-C stops.");
    }
  });
}

export async function run(options: Options): Promise<ExitCode> {
  if (options.watch) return keepGenerating(options);
  return (await generateOnce(options)).ok ? 0 : 1;
}
