import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

const fallbacks = {
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  XDG_STATE_HOME: ".local/state",
};

/** Our folder in one of the user's base directories. A relative setting is ignored: it would point into a project. */
export function userFolder(variable: keyof typeof fallbacks): string {
  const base = process.env[variable] ?? "";
  return join(isAbsolute(base) ? base : join(homedir(), fallbacks[variable]), "agent-roster");
}
