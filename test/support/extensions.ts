import { cpSync } from "node:fs";
import { join } from "node:path";
import { agent, escalatingTo } from "./rosters.ts";
import { repository } from "./tiers.ts";

/** A config with these extensions, given as source. `dev` escalates to `lead`. */
export function extendedConfig(extensions: string, settings: object = {}, preamble = "") {
  const data = { mediator: "owner", agents: { lead: agent(), dev: escalatingTo("lead") }, ...settings };
  return `${preamble}\nexport default {\n  ...${JSON.stringify(data)},\n  extensions: [${extensions}],\n};\n`;
}

export function copyExample(root: string) {
  cpSync(join(repository, "examples/programmable"), root, { recursive: true });
}
