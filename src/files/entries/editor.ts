import type { Path } from "../../roster/finding.ts";
import type { Entry, SettingsFormat } from "./entry.ts";

/** Changes one value of a settings file and leaves the rest of its text alone. Texts have LF and no BOM. */
export interface Editor {
  /** Undefined for a file with no value. Refuses one that does not parse, naming the position. */
  parse(text: string, file: string): unknown;
  /** Makes the maps on the way. A final index must be the length of its list, and appends. */
  set(text: string, path: Path, value: unknown): string;
  remove(text: string, path: Path): string;
}

export type Editors = Partial<Record<SettingsFormat, Editor>>;

const loaders: Record<SettingsFormat, () => Promise<{ editor: Editor }>> = {
  json: () => import("./json.ts"),
  toml: () => import("./toml.ts"),
  yaml: () => import("./yaml.ts"),
};

/** Loads only the parsers that these entries need. */
export async function editorsFor(
  entries: readonly (Entry | { format?: SettingsFormat })[],
): Promise<Editors> {
  const formats = new Set(
    entries.flatMap((entry) => ("format" in entry && entry.format ? [entry.format] : [])),
  );
  const loaded = [...formats].map(async (format) => [format, (await loaders[format]()).editor]);
  return Object.fromEntries(await Promise.all(loaded));
}

/** The value with the maps and lists of `path` around it. */
export function nest(path: Path, value: unknown): unknown {
  return path.reduceRight((inner, key) => (typeof key === "number" ? [inner] : { [key]: inner }), value);
}

export function splice(text: string, start: number, end: number, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}
