// What the planners of the single edits share.
import { clean } from "../../roster/clean.ts";
import {
  error,
  type Finding,
  formatPath,
  located,
  type Path,
  RosterError,
  refuse,
} from "../../roster/finding.ts";
import { names } from "../../roster/rules/names.ts";
import { isMap } from "../../roster/schema/walk.ts";
import { suggester } from "../../roster/suggest.ts";
import { quote } from "../../roster/text.ts";
import type { Compiled } from "../compile.ts";
import type { Examined } from "../examine.ts";
import { locate } from "../locate.ts";
import type { Overlay } from "../reader.ts";
import type { Origin } from "../sources.ts";
import type { SyntaxOf } from "./syntax.ts";
import { differences, type Whole, wholeOf } from "./whole.ts";

/** A config as it is, or as it would be. */
export interface State extends Omit<Examined, "registry"> {
  compiled: Compiled;
}

export interface Workbench {
  before: State;
  whole: Whole;
  syntaxOf: SyntaxOf;
  /** Loads the config as it would be, from memory. */
  tryOut(overlay: Overlay): Promise<State>;
}

export interface Proposal {
  overlay: Overlay;
  /** What shows that the files, once loaded, do not say exactly what was asked. */
  objections(after: State): Promise<Finding[]>;
}

/** A finding for each path of the whole roster, at the place where it is written. */
export function findingsAt(state: State, paths: Path[], merged: boolean, fault: string): Promise<Finding[]> {
  const problems = paths.map((path) => {
    const message = `${quote(formatPath(path))} ${fault}`;
    const isInAgent = path[0] === "agents" && state.sources.origins.has(String(path[1]));
    return isInAgent
      ? error("edit", String(path[1]), path.slice(2), message)
      : error("edit", null, path, message);
  });
  return locate(problems, merged, state.project, state.sources);
}

const notAsAsked =
  "would not come out as asked: it is computed, or shared with another value; change it by hand";

/** Objects unless the written roster is `expected` afterwards. */
export function expecting(before: State, expected: unknown): Proposal["objections"] {
  return (after) =>
    findingsAt(before, differences(expected, wholeOf(after.sources.written)), false, notAsAsked);
}

/** Where an agent is written. */
export function originOfAgent({ sources, findings }: State, name: string): Origin {
  const origin = sources.origins.get(name);
  if (origin !== undefined) return origin;
  // It may be in the file that could not be loaded.
  if (sources.findings.length > 0) throw new RosterError(findings);
  return refuse("name", `there is no agent ${quote(name)}; ${suggester([...sources.origins.keys()])(name)}`);
}

/** Comes before any path is made of the name. */
export function demandFreeName({ sources }: State, name: string): void {
  const [invalid] = names({ mediator: "anyone", humans: {}, agents: { [name]: {} } });
  if (invalid !== undefined) refuse("name", invalid.message);
  const file = sources.origins.get(name)?.file;
  if (file !== undefined) refuse("name", `there is an agent ${quote(name)} already`, { file });
}

function isData(value: unknown): boolean {
  if (Array.isArray(value) || isMap(value)) return Object.values(value).every(isData);
  return value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
}

/** A value as a load would give it back. The result is run before it is approved, so it must never hold code. */
export function demandData(given: unknown): unknown {
  const { value, problems } = clean(given, null);
  if (problems.length > 0) throw new RosterError(problems.map((problem) => located(problem)));
  return isData(value) ? value : refuse("edit", "an edit can write only what JSON can hold");
}
