// What the readers of the formats have in common.
import { isDeepStrictEqual } from "node:util";
import type { HarnessId } from "../../roster/harness-ids.ts";
import type { DraftAgent, RosterInput } from "../../roster/types.ts";

export type ImportFormat = Extract<HarnessId, "claude-code" | "codex" | "opencode"> | "prompt";

/** The keys of an agent file, as its harness spells them. */
export type Fields = Record<string, unknown>;

/** Something that the user should know about how a file was read. */
export interface Remark {
  message: string;
  line?: number;
}

export type Limits = Pick<DraftAgent, "tools" | "denyTools" | "readOnly">;

export interface Reading {
  file: string;
  /** The config of the project that imports it. */
  config: Partial<RosterInput>;
  /** Only for a file of ours: the limits that its notes state. */
  noted: Limits | undefined;
}

/** A roster holds only what JSON can, so a date becomes text. */
export function plainData<T>(parsed: T): T {
  return JSON.parse(JSON.stringify(parsed));
}

/** The fields that `gen` would not write by itself. */
export function without(fields: Fields, implied: Fields): Fields {
  return Object.fromEntries(
    Object.entries(fields).filter(([key, value]) => !isDeepStrictEqual(value, implied[key])),
  );
}

/** A file's keys, but for its name, description and instructions, in the roster's terms. */
export interface Settings extends Limits {
  model?: unknown;
  effort?: unknown;
  mcp?: string[] | undefined;
  /** What only the file's own harness understands. */
  native: Fields;
  remarks: Remark[];
}
