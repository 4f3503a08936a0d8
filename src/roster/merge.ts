import { hints } from "./schema/hints.ts";
import { bare, childSchema, isMap, mapDefinition, type Schema } from "./schema/walk.ts";

/** Lays `over` on `under`: lists concatenate, objects merge by field, maps by whole entry, and the rest yields. */
export function merge<T>(schema: Schema, under: T | undefined, over: T): T {
  if (hints.get(bare(schema))?.whole) return over;
  if (Array.isArray(under) && Array.isArray(over)) return [...under, ...over] as T;
  if (!isMap(under) || !isMap(over)) return over;
  if (mapDefinition(schema)?.type !== "object") return { ...under, ...over };
  const fields = Object.entries(over).map(([key, value]) => {
    const field = childSchema(schema, key);
    return [key, field === undefined ? value : merge(field, under[key], value)];
  });
  return { ...under, ...Object.fromEntries(fields) };
}
