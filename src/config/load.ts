// The one runtime: every command gets its roster and its settings from here.

import { type Registry, warnInto } from "../extensions/registry.ts";
import { type Finding, hasErrors, RosterError, refuse } from "../roster/finding.ts";
import { mostAgents, tooManyAgents } from "../roster/limits.ts";
import type { Roster } from "../roster/types.ts";
import type { Compiled } from "./compile.ts";
import { deployedExtensions } from "./deployed.ts";
import { agentsFolder, discoverProject, findProjectRoot, type Project } from "./discover.ts";
import { settleEdits } from "./edit/journal.ts";
import { type Examined, examine } from "./examine.ts";
import { type Layered, projectLayer } from "./layers.ts";
import {
  type Gathered,
  loadUserSettings,
  noLayers,
  type SettingsOptions,
  type UserRuntime,
  userLayer,
  withFlags,
} from "./settings.ts";
import type { Sources } from "./sources.ts";
import { compileTrusted } from "./trust.ts";

export type { Examined };

export interface ProjectOptions extends SettingsOptions {
  /** A folder of the project. By default, the current one. */
  directory?: string;
  /** Trust the project this once, whatever the store says. */
  trust?: boolean;
  /** @internal The folder is a host's manifest, with the project's handlers beside it. Only the Nix modules set this. */
  deployed?: boolean;
}

/** What is the same on every machine. */
export interface Loaded {
  project: Project;
  roster: Roster;
  /** The handlers and definitions of the configs that were read. */
  registry: Registry;
  sources: Sources;
  warnings: Finding[];
}

/** The project as this user runs it. */
export interface Runtime extends Loaded, Layered {}

/** `discoverProject`, once an edit that was killed there has been finished or undone. */
export async function discoverSettled(directory: string): Promise<{ project: Project; warnings: Finding[] }> {
  const root = findProjectRoot(directory);
  const warnings = root === undefined ? [] : await settleEdits(root);
  return { project: discoverProject(directory), warnings };
}

/** Finds the project and decides trust. Nothing of it has run yet. */
export async function openProject(options: ProjectOptions): Promise<Compiled & { warnings: Finding[] }> {
  const { project, warnings } = await discoverSettled(options.directory ?? ".");
  const count = project.agentFiles.length;
  if (count > mostAgents) refuse("size", tooManyAgents(count), { file: agentsFolder });
  return { ...(await compileTrusted(project, options.trust)), warnings };
}

async function examineWith(
  options: ProjectOptions,
  user: () => Promise<Gathered>,
): Promise<Examined & Layered> {
  const opened = await openProject(options);
  const below = await user();
  const deployed = options.deployed && options.trust ? await deployedExtensions(opened.project.root) : [];
  const examined = await examine(opened, [...(below.registered ?? []), ...deployed]);
  const own = { ...noLayers, layers: [projectLayer(examined.draft ?? {}, examined.project.configFile)] };
  const { findings, ...layered } = withFlags([below, own], options);
  const roster = hasErrors(findings) ? undefined : examined.roster;
  if (roster !== undefined) {
    const { registry, project } = examined;
    await registry.fire("config.loaded", { settings: layered.settings }, warnInto(findings));
    await registry.fire("project.loaded", { root: project.root, roster }, warnInto(findings));
  }
  return {
    ...examined,
    ...layered,
    roster,
    findings: [...opened.warnings, ...examined.findings, ...findings],
  };
}

function checked({ roster, findings, draft: _, ...rest }: Examined & Layered): Runtime {
  if (roster === undefined) throw new RosterError(findings);
  return { ...rest, roster, warnings: findings };
}

/** Finds the project, decides trust, and only then runs it. Throws when there is nothing to examine. */
export function examineProject(options: ProjectOptions): Promise<Examined & Layered> {
  return examineWith(options, userLayer);
}

/** The checked roster and the effective settings. Throws a `RosterError` with every finding when there is an error. */
export async function loadProject(options: ProjectOptions): Promise<Runtime> {
  return checked(await examineProject(options));
}

/** For whatever writes committed files. The user's config is not even read, and no flag is in the result. */
export async function loadCommitted(options: ProjectOptions): Promise<Loaded> {
  const { project, roster, registry, sources, warnings } = checked(
    await examineWith(options, async () => noLayers),
  );
  return { project, roster, registry, sources, warnings };
}

/** `loadProject` where there is a project, and elsewhere the settings alone. */
export function loadAnywhere(options: ProjectOptions): Promise<Runtime | UserRuntime> {
  return findProjectRoot(options.directory ?? ".") === undefined
    ? loadUserSettings(options)
    : loadProject(options);
}
