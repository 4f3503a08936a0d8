// Reads every file of a project into one written roster, and remembers where each part came from.

import { error, type Finding, located, type Path, RosterError, refuse } from "../roster/finding.ts";
import { mostAgents, tooManyAgents } from "../roster/limits.ts";
import { unreadable, type WrittenRoster } from "../roster/resolve.ts";
import { isMap } from "../roster/schema/walk.ts";
import { quote } from "../roster/text.ts";
import { type Compiled, valuesOf } from "./compile.ts";
import { type JsonReads, notingJson } from "./json-reads.ts";
import type { Reader } from "./reader.ts";

/** A place in a file's exported value. */
export interface Origin {
  file: string;
  path: Path;
}

export interface Sources {
  written: WrittenRoster;
  origins: ReadonlyMap<string, Origin>;
  findings: Finding[];
  reader: Reader;
  json: JsonReads;
  /** What each file of formulas and orders holds. A mistake there stops only what uses them. */
  workflows?: ReadonlyMap<string, unknown>;
}

export async function readSources(compiled: Compiled): Promise<Sources> {
  const { agentFiles, configFile, workflowFiles = [] } = compiled.project;
  const [values, json] = await notingJson(() => valuesOf(compiled));
  const workflows = new Map(workflowFiles.map((file) => [file, values.get(file)]));
  for (const file of workflowFiles) values.delete(file);
  const failures = new Set([...values.values()].filter((value) => value instanceof RosterError));
  const findings = [...failures].flatMap((failed) => failed.findings);
  const exportOf = (file: string): unknown =>
    values.get(file) instanceof RosterError ? unreadable : values.get(file);

  const whole = exportOf(configFile);
  const inline = isMap(whole) && isMap(whole.agents) ? whole.agents : undefined;
  const config = isMap(whole) && inline !== undefined ? { ...whole, agents: undefined } : whole;
  const agents = new Map(Object.entries(inline ?? {}).filter(([, agent]) => agent !== undefined));
  const count = agents.size + agentFiles.length;
  if (count > mostAgents) refuse("size", tooManyAgents(count), { file: configFile });

  const origins = new Map<string, Origin>();
  for (const name of agents.keys()) origins.set(name, { file: configFile, path: ["agents", name] });
  for (const { name, file } of agentFiles) {
    const first = origins.get(name);
    if (first === undefined) {
      origins.set(name, { file, path: [] });
      agents.set(name, exportOf(file));
    } else {
      const message = `the name ${quote(name)} is repeated: ${first.file} defines it too; rename or remove one`;
      findings.push(located(error("name", name, [], message), { file, line: 1, column: 1 }));
    }
  }
  return { written: { config, agents }, origins, findings, reader: compiled.reader, json, workflows };
}
