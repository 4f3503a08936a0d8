// Every difference between two values. It follows the schema, so a new key needs no code here.
import { isDeepStrictEqual } from "node:util";
import { hints } from "../roster/schema/hints.ts";
import { bare, childSchema, isMap, mapDefinition, type Schema } from "../roster/schema/walk.ts";
import { compareBytes } from "../roster/text.ts";

/** A value that was set, changed or unset, or one item that joined or left a list. */
export interface Edit {
  path: string[];
  before?: unknown;
  after?: unknown;
}

function itemEdits(path: string[], before: readonly unknown[], after: readonly unknown[]): Edit[] {
  const missingFrom = (list: readonly unknown[], items: readonly unknown[]): unknown[] => {
    const present = new Set(list.map((item) => JSON.stringify(item)));
    return items.filter((item) => !present.has(JSON.stringify(item)));
  };
  const changed = [
    ...missingFrom(after, before).map((item) => ({ path, before: item })),
    ...missingFrom(before, after).map((item) => ({ path, after: item })),
  ];
  return changed.length > 0 || isDeepStrictEqual(before, after) ? changed : [{ path, before, after }];
}

function own(map: Record<string, unknown>, key: string): unknown {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

export function edits(
  schema: Schema | undefined,
  before: unknown,
  after: unknown,
  path: string[] = [],
): Edit[] {
  if (isDeepStrictEqual(before, after)) return [];
  const hint = schema && hints.get(bare(schema));
  const [oldList, newList] = [before ?? [], after ?? []];
  if (Array.isArray(oldList) && Array.isArray(newList) && !hint?.whole)
    return itemEdits(path, oldList, newList);

  const absent = hint?.switchesOn ? undefined : {};
  const [oldMap, newMap] = [before ?? absent, after ?? absent];
  if (!isMap(oldMap) || !isMap(newMap)) return [{ path, before, after }];

  const isRecord = schema !== undefined && mapDefinition(schema)?.type === "record";
  return Object.keys({ ...oldMap, ...newMap })
    .sort(compareBytes)
    .flatMap((key) => {
      const [was, is] = [own(oldMap, key), own(newMap, key)];
      // An entry counts even when it is empty.
      if (isRecord && (was === undefined || is === undefined))
        return [{ path: [...path, key], before: was, after: is }];
      return edits(schema && childSchema(schema, key), was, is, [...path, key]);
    });
}
