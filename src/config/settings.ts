// The layers that belong to one user and one run.
import { resolve } from "node:path";
import type { Registered } from "../extensions/read.ts";
import { Registry, warnInto } from "../extensions/registry.ts";
import { nest } from "../files/entries/editor.ts";
import { type Finding, hasErrors, located, RosterError } from "../roster/finding.ts";
import { type Settings, settingsSchema } from "../roster/schema/settings.ts";
import { schemaAt } from "../roster/schema/walk.ts";
import { checkShape } from "../roster/shape.ts";
import { parsePath, parseValue, splitAssignment } from "./assignment.ts";
import { compile } from "./compile.ts";
import { type Layer, type Layered, layerSettings } from "./layers.ts";
import { discoverUserConfig, readUserConfig } from "./user.ts";

export interface SettingsOptions {
  /** The top layer of settings: `key=value`, as for `--set`. */
  set?: readonly string[];
  /** @internal Told the settings as soon as they are known, even when the load then fails. */
  onSettings?: (settings: Settings) => void;
}

/** Layers with only the keys that are right, and what is wrong with the others. */
export interface Gathered {
  layers: Layer[];
  registered?: Registered[];
  findings: Finding[];
}

export const noLayers: Gathered = { layers: [], findings: [] };

function flagLayer(assignment: string): Gathered {
  const [key, text] = splitAssignment(assignment, "--set");
  const path = parsePath(key);
  const written = nest(path, parseValue(schemaAt(settingsSchema, path), text));
  const { value, problems } = checkShape(settingsSchema, written, null);
  const findings = problems.map((problem) => located({ ...problem, message: `--set: ${problem.message}` }));
  return { layers: [{ layer: "flags", file: null, value }], findings };
}

export async function userLayer(): Promise<Gathered> {
  const config = discoverUserConfig();
  if (config === undefined) return noLayers;
  const { value, registered, findings } = await readUserConfig(await compile(config));
  return {
    layers: [{ layer: "user", file: resolve(config.root, config.configFile), value }],
    registered: [registered],
    findings,
  };
}

/** Lays the flags on `below`, lowest first. */
export function withFlags(
  below: readonly Gathered[],
  options: SettingsOptions,
): Layered & { findings: Finding[] } {
  const gathered = [...below, ...(options.set ?? []).map(flagLayer)];
  const layered = layerSettings(gathered.flatMap(({ layers }) => layers));
  options.onSettings?.(layered.settings);
  return { ...layered, findings: gathered.flatMap(({ findings }) => findings) };
}

export interface UserRuntime extends Layered {
  registry: Registry;
  warnings: Finding[];
}

/** The settings with no project: built-in, user and flags. Throws a `RosterError` when one is wrong. */
export async function loadUserSettings(options: SettingsOptions): Promise<UserRuntime> {
  const user = await userLayer();
  const { findings, ...layered } = withFlags([user], options);
  if (hasErrors(findings)) throw new RosterError(findings);
  const registry = new Registry(user.registered);
  await registry.fire("config.loaded", { settings: layered.settings }, warnInto(findings));
  return { ...layered, registry, warnings: findings };
}
