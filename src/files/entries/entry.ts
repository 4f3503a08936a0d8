export type SettingsFormat = "json" | "toml" | "yaml";

interface SettingsEntry {
  /** Relative to the root, with forward slashes. */
  path: string;
  format: SettingsFormat;
  /** The keys that lead from the top of the file to the value, or to the list. */
  at: readonly string[];
  value: unknown;
}

/** The value of one key, such as `mcpServers.github`. */
export interface KeyEntry extends SettingsEntry {
  kind: "key";
}

/** One item of a list, such as a hook or a deny rule. */
export interface ItemEntry extends SettingsEntry {
  kind: "item";
  format: "json" | "yaml";
}

/**
 * A key that is set whatever it held, such as the answer to a first-run screen. It is not recorded, and so never
 * removed. Only for an account that we provision, or a change that a person has approved.
 */
export interface AnswerEntry extends SettingsEntry {
  kind: "answer";
}

/** Lines between two marker comments in a text file, such as `AGENTS.md`. A file has at most one. */
export interface BlockEntry {
  kind: "block";
  path: string;
  comment: "html" | "hash";
  text: string;
}

/** A value that YAML writes with the tag `!!js`, which its reader runs as code. No config can spell one. */
export class YamlExpression {
  readonly "!!js": string;

  constructor(source: string) {
    this["!!js"] = source;
  }
}

/** Our part of a file that others write too. All else in the file is kept, comments included. */
export type Entry = KeyEntry | ItemEntry | AnswerEntry | BlockEntry;
