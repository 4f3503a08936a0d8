// Reads every file of a project into one written roster, and remembers where each part came from.
import { readText } from "../files/decode.ts";
import { parseJson } from "../files/json.ts";
import { error, type Finding, located, type Path, RosterError, refuse } from "../roster/finding.ts";
import { mostAgents, tooManyAgents } from "../roster/limits.ts";
import { unreadable, type WrittenRoster } from "../roster/resolve.ts";
import { isMap } from "../roster/schema/walk.ts";
import { quote } from "../roster/text.ts";
import { agentsFolder, isCode, type Project, sourceFiles } from "./discover.ts";

/** A place in a file's exported value. */
export interface Origin {
  file: string;
  path: Path;
}

export interface Sources {
  written: WrittenRoster;
  origins: ReadonlyMap<string, Origin>;
  findings: Finding[];
}

function caught(thrown: unknown): RosterError {
  if (thrown instanceof RosterError) return thrown;
  throw thrown;
}

/** Each file's value, or the `RosterError` that says why it has none. */
async function readValues(project: Project): Promise<Map<string, unknown>> {
  const files = sourceFiles(project);
  const values = new Map<string, unknown>();
  const code = files.filter(isCode);
  if (code.length > 0) {
    const { evaluateFiles } = await import("./evaluate.ts");
    const exported = await evaluateFiles(project.root, code).catch(caught);
    for (const file of code)
      values.set(file, exported instanceof RosterError ? exported : exported.get(file));
  }
  for (const file of files.filter((name) => !isCode(name))) {
    try {
      values.set(file, parseJson(readText(project.root, file), file));
    } catch (thrown) {
      values.set(file, caught(thrown));
    }
  }
  return values;
}

/** `$schema` points an editor at our JSON Schema and means nothing to the roster. */
function withoutSchemaKey(value: unknown): unknown {
  if (!isMap(value)) return value;
  const { $schema: _, ...rest } = value;
  return rest;
}

export async function readSources(project: Project): Promise<Sources> {
  const { agentFiles, configFile } = project;
  if (agentFiles.length > mostAgents)
    refuse("size", tooManyAgents(agentFiles.length), { file: agentsFolder });
  const values = await readValues(project);
  const failures = new Set([...values.values()].filter((value) => value instanceof RosterError));
  const findings = [...failures].flatMap((failed) => failed.findings);
  const exportOf = (file: string): unknown =>
    values.get(file) instanceof RosterError ? unreadable : withoutSchemaKey(values.get(file));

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
  return { written: { config, agents }, origins, findings };
}
