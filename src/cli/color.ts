import type { Settings } from "../roster/schema/settings.ts";

let preference: Settings["ui"]["color"] = "auto";

export function followSettings({ ui }: Settings): void {
  preference = ui.color;
}

/** For stderr. An explicit setting wins over `NO_COLOR`. */
export function wantsColor(): boolean {
  if (preference !== "auto") return preference === "always";
  return process.stderr.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}
