// Has real Nix evaluate a generated roster module.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { errorCode } from "../files/system-error.ts";
import { installedPath } from "../installation.ts";
import { type Problem, refuse } from "../roster/finding.ts";
import { nixString } from "./syntax.ts";

export interface Judgement {
  problems: Problem[];
  /** Empty when there is an error. */
  prompts: Record<string, string>;
}

// One module has no priorities to resolve, so this needs no nixpkgs and works offline.
function expression(modulePath: string): string {
  return `let
  rules = import ${nixString(installedPath("modules/lib"))};
  module = import ${nixString(modulePath)} { lib.mkDefault = value: value; };
  problems = rules.check (module.agentRoster // { inherit (module) agents; });
  sound = builtins.all (problem: problem.severity != "error") problems;
in
{
  inherit problems;
  prompts = if sound then builtins.mapAttrs (_: rules.prompt) module.agents else { };
}`;
}

/** `file` names the module in messages. */
export async function judgeWithNix(source: string, file: string): Promise<Judgement> {
  const { execa } = await import("execa");
  const folder = mkdtempSync(join(tmpdir(), "roster-"));
  try {
    const modulePath = join(folder, "roster.nix");
    writeFileSync(modulePath, source);
    const settings = ["--extra-experimental-features", "nix-command", "--store", "dummy://"];
    const args = ["eval", ...settings, "--impure", "--json", "--expr", expression(modulePath)];
    const result = await execa("nix", args, { reject: false, stdin: "ignore", maxBuffer: 2 ** 29 });
    if (errorCode(result) === "ENOENT")
      refuse("nix", "--nix needs the `nix` command, which is not on PATH; install Nix");
    if (!result.failed) return JSON.parse(result.stdout);
    const cause =
      result.stderr.slice(Math.max(0, result.stderr.lastIndexOf("error:"))) || result.shortMessage;
    return refuse("nix", `Nix could not evaluate the module: ${cause?.replaceAll(modulePath, file).trim()}`, {
      file,
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
