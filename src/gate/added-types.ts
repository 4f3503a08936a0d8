// A type can be added to a project's schema by hand, so a gate that is made from the roster must learn of it.
import { spawnGate } from "../roster/rules/spawn-gate.ts";
import { isMap, valueAt } from "../roster/schema/walk.ts";
import type { Roster } from "../roster/types.ts";

function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}

/** The roster with the schema's other types. One that is malformed, or a loose spelling of an agent, stays unknown. */
export function withAddedTypes(roster: Roster, schema: unknown): Roster {
  const written = valueAt(schema, ["types"]);
  if (roster.spawnGate === undefined || !isMap(written)) return roster;
  const added = Object.entries(written).flatMap(([name, type]) => {
    const requiredPatterns = valueAt(type, ["required_patterns"]);
    const isWellNamed = spawnGate({ ...roster, spawnGate: { types: { [name]: {} } } }).length === 0;
    return isWellNamed && isTextList(requiredPatterns) ? [[name, { requiredPatterns }]] : [];
  });
  const types = { ...Object.fromEntries(added), ...roster.spawnGate.types };
  return { ...roster, spawnGate: { ...roster.spawnGate, types } };
}
