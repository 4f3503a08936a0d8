import { join, relative, resolve } from "node:path";
import { renderAgentSource } from "../config/agent-source.ts";
import { agentFilesIn, agentsFolder } from "../config/discover.ts";
import { editing } from "../config/edit/journal.ts";
import type { ProjectOptions } from "../config/load.ts";
import { formatJson } from "../files/json.ts";
import { hashOf } from "../files/manifest.ts";
import type { Output } from "../files/plan.ts";
import { progress } from "../files/progress.ts";
import { inspector } from "../files/snapshot.ts";
import { attempt } from "../files/system-error.ts";
import { writeAtomically } from "../files/write.ts";
import { settleNames } from "../harness/import/clashes.ts";
import { exampleDefaults, missingSections, type Section } from "../harness/import/defaults.ts";
import type { ReadAgent } from "../harness/import/read.ts";
import type { ImportFormat } from "../harness/import/source.ts";
import { type Finding, hasErrors, refuse } from "../roster/finding.ts";
import type { Sections } from "../roster/prompt.ts";
import { memberName, quote } from "../roster/text.ts";
import { findAgents } from "./import-sources.ts";
import { readTarget, type Target } from "./import-target.ts";
import { defaultMediator } from "./init.ts";

export interface ImportOptions extends ProjectOptions {
  /** Files and folders. These and the paths below are relative to `directory`. */
  paths: readonly string[];
  /** From a file to the name that its agent gets. */
  rename?: Readonly<Record<string, string>>;
  /** Files and folders to leave out. */
  skip?: readonly string[];
  /** Write nothing, and report what would be written. */
  dryRun?: boolean;
}

export interface ImportedAgent {
  name: string;
  source: string;
  format: ImportFormat;
  file: string;
  action: "create" | "unchanged";
  /** The sections that neither the file nor `defaults` supplies. Null when the config could not be read. */
  missing: Section[] | null;
}

export interface ImportResult {
  /** False when any file was refused. The others are imported all the same. */
  ok: boolean;
  /** The project, to which the paths are relative. */
  root: string;
  agents: ImportedAgent[];
  /** Files and folders that hold no agent, or that `skip` names. */
  skipped: string[];
  /** The config that was made, in a folder that had none. */
  createdConfig: string | null;
  /** An example of `defaults` that would supply what is missing. */
  suggestedDefaults: Partial<Sections> | null;
  findings: Finding[];
}

interface ImportPlan extends Omit<ImportResult, "ok" | "root" | "skipped"> {
  outputs: Output[];
}

const newConfig = "roster.config.json";

function fileOf(name: string): string {
  return `${agentsFolder}/${name}.ts`;
}

/** Relative to `folder`, unless that means climbing far out of it. */
function shortest(folder: string, path: string): string {
  const near = relative(folder, path) || ".";
  return near.startsWith("../../") && near.length > path.length ? path : near;
}

/** Prompts of ours say who the mediator is: the one person outside the team to whom they escalate. */
function mediatorOf(agents: readonly ReadAgent[]): string {
  const team = new Set(agents.map(({ name }) => name));
  const ends = agents.flatMap(({ name, agent }) => {
    const target = agent.delegation?.escalation;
    return target !== undefined && (target === name || !team.has(target)) ? [target] : [];
  });
  return ends[0] !== undefined && new Set(ends).size === 1 ? ends[0] : defaultMediator;
}

function planImport(
  { start, root, configFile, config, inline }: Target,
  wanted: readonly ReadAgent[],
): ImportPlan {
  const inspect = inspector(root);
  const existing = new Map(agentFilesIn(root).map(({ name, file }) => [name, file]));
  const listed = config?.humans ?? [];
  const humans = new Set((Array.isArray(listed) ? listed : Object.keys(listed)).map(memberName));

  const argumentFor = (path: string): string => shortest(start, path);
  const { accepted, findings } = settleNames(wanted, argumentFor, ({ name, agent }) => {
    if (inline.has(name)) return `${configFile} defines that agent`;
    if (humans.has(name)) return `${configFile} lists it among the humans`;
    const onDisk = inspect(fileOf(name));
    if (onDisk.kind === "forbidden") refuse("file", onDisk.reason, { file: fileOf(name) });
    if (onDisk.kind === "file" && hashOf(onDisk.bytes) === hashOf(renderAgentSource(agent))) return undefined;
    if (onDisk.kind === "missing" && !existing.has(name)) return undefined;
    return `${existing.get(name) ?? fileOf(name)} is there already, with other content`;
  });

  const agents = accepted.map(
    ({ name, file: source, format, agent }): ImportedAgent => ({
      name,
      source,
      format,
      file: fileOf(name),
      action: existing.has(name) ? "unchanged" : "create",
      missing: config === undefined ? null : missingSections(agent, config.defaults ?? {}),
    }),
  );
  const mediator = config?.mediator ?? mediatorOf(accepted);
  const createdConfig = configFile === undefined && accepted.length > 0 ? newConfig : null;
  const missing = agents.flatMap((agent) => agent.missing ?? []);
  return {
    agents,
    createdConfig,
    suggestedDefaults: missing.length > 0 ? exampleDefaults(missing, mediator) : null,
    findings: [...accepted.flatMap(({ warnings }) => warnings), ...findings],
    outputs: [
      ...(createdConfig === null ? [] : [{ path: createdConfig, content: formatJson({ mediator }) }]),
      ...accepted
        .filter(({ name }) => !existing.has(name))
        .map(({ name, agent }) => ({ path: fileOf(name), content: renderAgentSource(agent) })),
    ],
  };
}

/** Replaces no file. One that cannot be imported is a finding of the result, and does not stop the rest. */
export async function importAgents(options: ImportOptions): Promise<ImportResult> {
  const target = await readTarget(options);
  const { root, start, config = {} } = target;
  const absolute = (path: string): string => resolve(start, path);
  const show = (path: string): string => shortest(root, path);
  const skip = new Set(options.skip?.map(absolute));
  const found = findAgents({ paths: options.paths.map(absolute), skip, show, config });

  const renames = new Map(Object.entries(options.rename ?? {}).map(([path, name]) => [absolute(path), name]));
  const met = new Set([...found.skipped, ...[...found.agents, ...found.findings].map(({ file }) => file)]);
  const stray = [...renames.keys(), ...skip].map(show).find((file) => !met.has(file));
  if (stray !== undefined)
    refuse("import", `cannot rename or skip ${quote(stray)}: this import does not read it`);

  const wanted = found.agents.map((read) => ({ ...read, name: renames.get(read.path) ?? read.name }));
  // Planned again under the lock, since another command may take a name meanwhile.
  let plan = planImport(target, wanted);
  if (!options.dryRun && plan.outputs.length > 0) {
    await editing(root, async () => {
      plan = planImport(target, wanted);
      for (const [done, { path, content }] of plan.outputs.entries()) {
        progress("Writing files", done, plan.outputs.length);
        attempt("write", path, () => writeAtomically(join(root, path), content));
      }
    });
  }
  const { outputs: _, ...outcome } = plan;
  const findings = [...target.warnings, ...found.findings, ...plan.findings];
  return { ok: !hasErrors(findings), root, ...outcome, skipped: found.skipped, findings };
}
