import { formatPath, type Path, RosterError, refuse } from "../../roster/finding.ts";
import { unreadable } from "../../roster/resolve.ts";
import { hints } from "../../roster/schema/hints.ts";
import { rosterSchema } from "../../roster/schema/roster.ts";
import { bare, isMap, schemaAt, valueAt } from "../../roster/schema/walk.ts";
import { suggester } from "../../roster/suggest.ts";
import { memberName, quote } from "../../roster/text.ts";
import { parsePath, parseValue } from "../assignment.ts";
import { demandData, expecting, originOfAgent, type Proposal, type Workbench } from "./proposal.ts";
import type { SetEdit, UnsetEdit } from "./types.ts";
import { differences, type Whole, withValue } from "./whole.ts";

function refuseAt(path: Path, fault: string): never {
  return refuse("edit", `${quote(formatPath(path))} ${fault}`);
}

/** A key of the team wins over an agent of that name. A name may have dots, so the longest that fits is meant. */
function fullPath(text: string, agents: readonly string[]): Path {
  const typed = parsePath(memberName(text));
  const teamKeys = Object.keys(rosterSchema.shape);
  const isTeamKey = !text.startsWith("@") && teamKeys.includes(String(typed[0]));
  if (isTeamKey && typed[0] !== "agents") return typed;
  const rest = isTeamKey ? typed.slice(1) : typed;
  const length = rest.findLastIndex((_, at) => agents.includes(rest.slice(0, at + 1).join("."))) + 1;
  if (length > 0) return ["agents", rest.slice(0, length).join("."), ...rest.slice(length)];
  if (isTeamKey) return typed;
  const first = String(typed[0]);
  const advice = suggester([...agents, ...teamKeys])(first);
  return refuse("name", `${quote(first)} is neither an agent nor a key of the team; ${advice}`);
}

/** An index counts as `roster show` does, so the items from `defaults` come first. */
function ownPath(whole: Whole, path: Path): Path {
  const at = path.findIndex((key) => typeof key === "number");
  const schema = at > 2 && path[0] === "agents" ? schemaAt(rosterSchema, path.slice(0, at)) : undefined;
  const inherited = valueAt(whole.defaults, path.slice(2, at));
  if (schema === undefined || hints.get(bare(schema))?.whole || !Array.isArray(inherited)) return path;
  const index = Number(path[at]) - inherited.length;
  if (index >= 0) return path.with(at, index);
  return refuseAt(path, `comes from \`defaults\`; edit ${quote(formatPath(["defaults", ...path.slice(2)]))}`);
}

/** Nothing on the way may be overwritten, and no list may get a gap. */
function demandRoute(whole: Whole, path: Path): void {
  for (const [depth, key] of path.entries()) {
    const above = path.slice(0, depth);
    const parent = valueAt(whole, above) ?? (typeof key === "number" ? [] : {});
    if (typeof key === "string") {
      if (!isMap(parent)) refuseAt(above, "has no keys, so set all of it");
    } else if (!Array.isArray(parent)) {
      refuseAt(above, "is not a list");
    } else if (key > parent.length) {
      refuseAt(above, "does not have that many items; to add one, use --append");
    }
  }
}

function ownLength(whole: Whole, path: Path): number {
  const list = valueAt(whole, path);
  return Array.isArray(list) ? list.length : 0;
}

export function proposeSet({ before, whole, syntaxOf }: Workbench, edit: SetEdit | UnsetEdit): Proposal {
  const { project, sources } = before;
  const parse = (text: string): Path =>
    edit.user ? parsePath(text) : fullPath(text, [...sources.origins.keys()]);
  if (sources.written.config === unreadable) throw new RosterError(before.findings);
  const asked = typeof edit.path === "string" ? parse(edit.path) : edit.path;
  const own = ownPath(whole, asked);
  const path = edit.action === "set" && edit.append ? [...own, ownLength(whole, own)] : own;

  const isInAgent = !edit.user && path[0] === "agents";
  if (asked.length < (isInAgent ? 3 : 1))
    refuseAt(asked, "needs a key after it; for a whole agent, use `add` or `remove`");
  const origin = isInAgent ? originOfAgent(before, String(path[1])) : { file: project.configFile, path: [] };
  if (valueAt(whole, path.slice(0, 2)) === unreadable) throw new RosterError(before.findings);
  const [{ file }, inFile] = [origin, [...origin.path, ...path.slice(isInAgent ? 2 : 0)]];
  const [text, current] = [sources.reader.read(file), valueAt(whole, path)];
  demandRoute(whole, path);

  if (edit.action === "unset") {
    if (current === undefined) refuseAt(asked, `is not set in ${file}`);
    const objections = expecting(before, withValue(whole, path, undefined));
    return { overlay: new Map([[file, syntaxOf(file).remove(text, file, inFile)]]), objections };
  }
  const value = demandData("text" in edit ? parseValue(schemaAt(rosterSchema, path), edit.text) : edit.value);
  const objections = expecting(before, withValue(whole, path, value));
  if (differences(current, value).length === 0) return { overlay: new Map(), objections };
  const appends = typeof path.at(-1) === "number" && current === undefined;
  return { overlay: new Map([[file, syntaxOf(file).set(text, file, inFile, value, appends)]]), objections };
}
