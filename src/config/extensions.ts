// Takes `extensions` out of a config before anything else sees it, so no closure reaches the roster or the settings.
import { definitionProblems } from "../extensions/grants.ts";
import { type ExtensionLayer, type Registered, readExtensions } from "../extensions/read.ts";
import { error, type Problem } from "../roster/finding.ts";
import { isMap } from "../roster/schema/walk.ts";
import { isCode } from "./discover.ts";

export function takeExtensions(
  written: unknown,
  file: string,
  layer: ExtensionLayer,
): { config: unknown; registered: Registered; problems: Problem[] } {
  if (!isMap(written)) return { config: written, ...readExtensions(undefined, layer) };
  const { extensions, ...config } = written;
  if (isCode(file) || extensions === undefined) {
    const { registered, problems } = readExtensions(extensions, layer);
    return { config, registered, problems: [...problems, ...definitionProblems(registered)] };
  }
  const message = "`extensions` are code, which JSON cannot hold; list them in a TypeScript config";
  const { registered } = readExtensions(undefined, layer);
  return { config, registered, problems: [error("extension", null, ["extensions"], message)] };
}
