import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { compile } from "../../config/compile.ts";
import { findProjectRoot, sourceFiles } from "../../config/discover.ts";
import { discoverSettled } from "../../config/load.ts";
import { pinOf } from "../../config/pin.ts";
import { caught } from "../../config/reader.ts";
import { compileTrusted } from "../../config/trust.ts";
import { grantTrust, listTrust, revokeTrust, type TrustRecord } from "../../config/trust-store.ts";
import { RosterError } from "../../roster/finding.ts";
import { compareBytes } from "../../roster/text.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings } from "../findings.ts";
import { count, note, printJson, printLines } from "../terminal.ts";

interface Options extends CommonOptions {
  list?: boolean;
  revoke?: boolean;
  pin?: boolean;
}

const outsideThePin =
  "The pin does not cover what that code reads, starts or imports by a computed name as it runs, " +
  "nor Node, nor agent-roster and its own zod.";

async function grant({ directory, pin: wantsPin, json }: Options): Promise<void> {
  const { project, warnings } = await discoverSettled(directory);
  printFindings(warnings, directory);
  const { root } = project;
  const compiled = wantsPin ? await compile(project) : undefined;
  if (compiled?.bundle instanceof RosterError) throw compiled.bundle;
  const pin = compiled && pinOf(compiled);
  await grantTrust(root, pin);
  const files = pin === undefined ? sourceFiles(project) : Object.keys(pin.files);
  if (json) {
    printJson({ root, trusted: true, pinned: pin !== undefined, files });
  } else if (pin === undefined) {
    printLines([`Trusted ${root}. Its TypeScript now runs with all your rights, and so will later edits.`]);
  } else {
    const heading = `Trusted ${root}, with all your rights, until one of ${count(files.length, "file")} changes:`;
    printLines([heading, ...files.map((file) => `  ${file}`), outsideThePin]);
  }
}

async function revoke({ directory, json }: Options): Promise<void> {
  // A project that has been deleted can still be named.
  const root = existsSync(directory)
    ? (findProjectRoot(directory) ?? realpathSync(directory))
    : resolve(directory);
  const revoked = await revokeTrust(root);
  if (json) printJson({ root, trusted: false, revoked });
  else printLines([`${root} ${revoked ? "is no longer" : "was not"} trusted.`]);
}

async function standing(
  directory: string,
): Promise<{ root: string; files: string[]; refusal: string | null }> {
  const { project, warnings } = await discoverSettled(directory);
  printFindings(warnings, directory);
  const outcome = await compileTrusted(project).catch(caught);
  const refusal = outcome instanceof RosterError ? (outcome.findings[0]?.message ?? "") : null;
  return { root: project.root, files: sourceFiles(project), refusal };
}

async function list({ directory, json }: Options): Promise<void> {
  const stored = listTrust();
  const damaged = stored.flatMap((record) => (record instanceof RosterError ? record.findings : []));
  const projects = stored
    .filter((record): record is TrustRecord => !(record instanceof RosterError))
    .map(({ path, pins }) => ({ root: path, pinned: pins !== undefined }))
    .sort((left, right) => compareBytes(left.root, right.root));
  const here = findProjectRoot(directory) === undefined ? null : await standing(directory);
  printFindings(
    damaged.map((finding) => ({ ...finding, severity: "warning" })),
    directory,
  );
  if (json) return printJson({ projects, here });
  printLines(projects.map(({ root, pinned }) => (pinned ? `${root} (pinned)` : root)));
  if (projects.length === 0) note("No project is trusted.");
  if (here?.refusal) note([`Here, ${here.refusal}. Its files:`, ...here.files].join("\n  "));
}

export async function run(options: Options): Promise<ExitCode> {
  await (options.list ? list : options.revoke ? revoke : grant)(options);
  return 0;
}
