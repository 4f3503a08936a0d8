import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type * as z from "zod";
import { formatPath, refuse } from "../roster/finding.ts";
import { valueAt } from "../roster/schema/walk.ts";
import { decodeText } from "./decode.ts";
import { attempt, unlessMissing } from "./system-error.ts";

/** A JSON file that roster writes for itself and that later releases must open. */
export interface StoredFormat<T> {
  version: number;
  schema: z.ZodType<T>;
  /** What to do about a damaged one. */
  remedy: string;
}

/** Returns undefined when the file does not exist. A damaged or newer one is refused, never taken for empty. */
export function readStored<T>(root: string, file: string, format: StoredFormat<T>): T | undefined {
  const bytes = attempt("read", file, () => unlessMissing(() => readFileSync(resolve(root, file))));
  if (bytes === undefined) return undefined;
  const damaged = (cause: string): never =>
    refuse("file", `this file is damaged (${cause}); ${format.remedy}`, { file });

  const text = decodeText(bytes, file);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    damaged("not valid JSON");
  }
  const version = valueAt(value, ["version"]);
  if (typeof version === "number" && version > format.version) {
    refuse("file", `this file has format ${version}, from a newer agent-roster; upgrade to open it`, {
      file,
    });
  }
  const { data, error } = format.schema.safeParse(value, { jitless: true });
  if (error === undefined) return data;
  return damaged(
    error.issues.map(({ path, message }) => `${formatPath(path.map(String))}: ${message}`)[0] ?? "",
  );
}
