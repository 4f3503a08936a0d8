// Gives each problem its file, line and column. The parsers for this load only when there is something to report.
import { type Finding, type Location, located, type Path, type Problem } from "../roster/finding.ts";
import { agentInputSchema } from "../roster/schema/agent.ts";
import { hints } from "../roster/schema/hints.ts";
import { bare, schemaAt, valueAt } from "../roster/schema/walk.ts";
import { isCode, type Project } from "./discover.ts";
import { jsonOffsets } from "./locate-json.ts";
import type { Origin, Sources } from "./sources.ts";

type Position = Pick<Location, "line" | "column">;

/** Undoes the merge with `defaults`, to find where a value of the effective agent was written. */
function originOf(
  problem: Problem,
  merged: boolean,
  project: Project,
  { written, origins }: Sources,
): Origin {
  const { agent, path } = problem;
  const own = agent === null ? undefined : origins.get(agent);
  if (agent === null || own === undefined) return { file: project.configFile, path };
  const inAgent = (inner: Path): Origin => ({ file: own.file, path: [...own.path, ...inner] });
  const inDefaults: Origin = { file: project.configFile, path: ["defaults", ...path] };
  const ownValue = (inner: Path): unknown => valueAt(written.agents.get(agent), inner);
  if (!merged || path.length === 0) return inAgent(path);

  const at = path.findIndex((key) => typeof key === "number");
  const listPath = path.slice(0, at);
  const listSchema = at > 0 ? schemaAt(agentInputSchema, listPath) : undefined;
  const inherited = valueAt(written.config, ["defaults", ...listPath]);
  if (listSchema !== undefined && !hints.get(bare(listSchema))?.whole && Array.isArray(inherited)) {
    const index = Number(path[at]) - inherited.length;
    return index < 0 ? inDefaults : inAgent(path.with(at, index));
  }
  const isInherited = ownValue(path) === undefined && valueAt(written.config, inDefaults.path) !== undefined;
  return isInherited ? inDefaults : inAgent(path);
}

/** Searches the line starts, so that many findings in one big file still take linear time. */
function positioner(text: string): (offset: number) => Position {
  const starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  return (offset: number): Position => {
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  };
}

async function offsetsFor(file: string): Promise<(text: string, file: string) => (path: Path) => number> {
  if (file.endsWith(".toml")) return (await import("./locate-toml.ts")).tomlOffsets;
  return isCode(file) ? (await import("./locate-code.ts")).codeOffsets : jsonOffsets;
}

export async function openFile(text: string, file: string): Promise<(path: Path) => Position> {
  const offsets = await offsetsFor(file);
  const [offsetOf, positionOf] = [offsets(text, file), positioner(text)];
  return (path: Path): Position => positionOf(offsetOf(path));
}

/** `merged` says whether the paths are those of effective agents, as the rules see them, or of written ones. */
export async function locate(
  problems: readonly Problem[],
  merged: boolean,
  project: Project,
  sources: Sources,
): Promise<Finding[]> {
  const opened = new Map<string, (path: Path) => Position>();
  const findings: Finding[] = [];
  for (const problem of problems) {
    const { file, path } = originOf(problem, merged, project, sources);
    const positionOf = opened.get(file) ?? (await openFile(sources.reader.read(file), file));
    opened.set(file, positionOf);
    findings.push(located(problem, { file, ...positionOf(path) }));
  }
  return findings;
}
