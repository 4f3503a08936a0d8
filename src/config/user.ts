// The user's own config. It is the operator's code, so it needs no trust.

import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { Registered } from "../extensions/read.ts";
import { attempt, unlessMissing } from "../files/system-error.ts";
import { type Finding, located, RosterError, refuse, warning } from "../roster/finding.ts";
import { unreadable } from "../roster/resolve.ts";
import { type SettingsInput, settingsSchema } from "../roster/schema/settings.ts";
import { checkShape } from "../roster/shape.ts";
import { quote } from "../roster/text.ts";
import { type Compiled, valuesOf } from "./compile.ts";
import { configFilesIn, isCode, type Project } from "./discover.ts";
import { takeExtensions } from "./extensions.ts";
import { notingJson } from "./json-reads.ts";
import { locate } from "./locate.ts";
import type { Sources } from "./sources.ts";
import { userFolder } from "./user-folders.ts";

export function userConfigFolder(): string {
  const folder = userFolder("XDG_CONFIG_HOME");
  return attempt("open", folder, () => unlessMissing(() => realpathSync(folder))) ?? folder;
}

/** The user's config, as a project with no agents. Code comes first, since it may load the JSON beside it. */
export function discoverUserConfig(): Project | undefined {
  const folder = userFolder("XDG_CONFIG_HOME");
  const [configFile, ...others] = configFilesIn(folder, "config");
  if (configFile === undefined) return undefined;
  const root = userConfigFolder();
  const rival = others.find((file) => isCode(file) === isCode(configFile));
  if (rival !== undefined) {
    const message = `you have one config, but ${quote(configFile)} is here too; remove one`;
    refuse("load", message, { file: resolve(root, rival) });
  }
  return { root, configFile, agentFiles: [] };
}

function unusedJson({ project: { root, configFile }, texts }: Compiled): Finding[] {
  const isNamed = (file: string): boolean => [...texts.values()].some((text) => String(text).includes(file));
  const message = `this file is not used, because ${configFile} is here; load it there with \`loadJson\`, or remove it`;
  return configFilesIn(root, "config")
    .filter((file) => file !== configFile && !isNamed(file))
    .map((file) => located(warning("load", null, [], message), { file }));
}

export interface UserConfig {
  /** The keys that are right. */
  value: SettingsInput;
  registered: Registered;
  sources: Sources;
  /** Their files are absolute, since they are no part of a project. */
  findings: Finding[];
}

export async function readUserConfig(compiled: Compiled): Promise<UserConfig> {
  const { project, reader } = compiled;
  const [values, json] = await notingJson(() => valuesOf(compiled));
  const exported = values.get(project.configFile);
  const failures = exported instanceof RosterError ? [...exported.findings] : undefined;
  const taken = takeExtensions(failures ? {} : exported, project.configFile, "user");
  const written = { config: failures ? unreadable : taken.config, agents: new Map() };
  const sources: Sources = { written, origins: new Map(), findings: failures ?? [], reader, json };
  const { value, problems } = checkShape(settingsSchema, taken.config, null);
  const findings = [
    ...sources.findings,
    ...(await locate([...taken.problems, ...problems], false, project, sources)),
    ...unusedJson(compiled),
  ].map((finding) => ({ ...finding, file: resolve(project.root, finding.file ?? project.configFile) }));
  return { value, registered: taken.registered, sources, findings };
}
