// Who may hand work to whom. Pure.
import { refuse } from "../../roster/finding.ts";
import { suggester } from "../../roster/suggest.ts";
import { members } from "../../roster/team.ts";
import { memberName, quote, sortedEntries } from "../../roster/text.ts";
import type { Roster } from "../../roster/types.ts";
import { type Actor, operatorName } from "./context.ts";

export function isAgent({ agents }: Roster, name: string): boolean {
  return Object.hasOwn(agents, name);
}

function isMember(roster: Roster, name: string): boolean {
  return isAgent(roster, name) || Object.hasOwn(roster.humans, name) || name === roster.mediator;
}

/** Somebody has an inbox by this name. The controller has none, nor has a member that a reload removed. */
export function canRead(roster: Roster, name: string): boolean {
  return isMember(roster, name) || name === operatorName(roster);
}

function mapOf(roster: Roster, name: string): Readonly<Record<string, string>> {
  return (isAgent(roster, name) ? roster.agents[name]?.delegation : undefined) ?? {};
}

function byKey(roster: Roster, { name }: Actor, key: string): string | undefined {
  const map = mapOf(roster, name);
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

export function memberNamed(roster: Roster, mention: string): string {
  const name = memberName(mention);
  if (isMember(roster, name)) return name;
  return refuse("name", `the team has no member ${quote(name)}; ${suggester(members(roster))(name)}`);
}

/** Any member, by name or by one of the actor's delegation keys. A key wins, and `@name` is always a name. */
export function addressee(roster: Roster, actor: Actor, target: string): string {
  return byKey(roster, actor, target) ?? memberNamed(roster, target);
}

/** A member to whom the actor may hand work. The refusal lists those. */
export function delegate(roster: Roster, actor: Actor, target: string): string {
  if (actor.operator) return memberNamed(roster, target);
  const map = mapOf(roster, actor.name);
  const name = byKey(roster, actor, target) ?? memberName(target);
  if (Object.values(map).includes(name)) return name;
  const allowed = sortedEntries(map).map(([key, member]) => `${quote(member)} (${key})`);
  return refuse(
    "delegation",
    `${quote(actor.name)} may not hand work to ${quote(name)}; it may ask ${allowed.join(", ") || "nobody"}`,
  );
}

/** As `delegate`, but an actor may also keep work for itself. */
export function assignee(roster: Roster, actor: Actor, target: string): string {
  const isSelf = byKey(roster, actor, target) === undefined && memberName(target) === actor.name;
  return isSelf ? actor.name : delegate(roster, actor, target);
}
