import { mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { agentFilesIn, configFilesIn, isCode } from "../config/discover.ts";
import { grantTrust } from "../config/trust.ts";
import type { Output } from "../files/plan.ts";
import { inspector } from "../files/snapshot.ts";
import { attempt } from "../files/system-error.ts";
import { writeAtomically } from "../files/write.ts";
import { installedPath } from "../installation.ts";
import { refuse } from "../roster/finding.ts";
import { isOneLine, memberName } from "../roster/text.ts";
import { shippedFiles } from "./shipped.ts";

export interface InitOptions {
  /** Made if it does not exist. By default, the current folder. */
  directory?: string;
  /** The person at whom every escalation ends. */
  mediator?: string;
}

export interface InitResult {
  root: string;
  created: string[];
  /** Files that were there already and are untouched. */
  kept: string[];
  /** False when the folder already had roster code, which `init` did not write and so does not trust. */
  trusted: boolean;
}

export const defaultMediator = "owner";

function starterFiles(mediator: string): Output[] {
  const named = ({ path, content }: Output): Output => ({
    path,
    content: isCode(path)
      ? content.replaceAll(`"${defaultMediator}"`, () => JSON.stringify(mediator))
      : content,
  });
  return [
    ...shippedFiles("templates/project").map(named),
    // npm leaves `.gitignore` out of a package, so the template cannot hold it.
    { path: ".gitignore", content: "node_modules\nresult\nresult-*\n*.qcow2\n" },
    { path: "flake.lock", content: readFileSync(installedPath("flake.lock"), "utf8") },
  ];
}

/** With only a global install, an editor finds no types. This does what `npm link` would. */
function linkPackage(root: string): string[] {
  const link = "node_modules/agent-roster";
  try {
    createRequire(`${root}/`).resolve("agent-roster/package.json");
    return [];
  } catch {
    if (inspector(root)(link).kind !== "missing") return [];
  }
  attempt("create", link, () => {
    mkdirSync(join(root, "node_modules"), { recursive: true });
    symlinkSync(installedPath(), join(root, link), "junction");
  });
  return [link];
}

/** Starts a project. Overwrites nothing. */
export async function init(options: InitOptions = {}): Promise<InitResult> {
  const mediator = memberName(options.mediator ?? defaultMediator);
  if (!isOneLine(mediator)) refuse("name", "the mediator needs a name, on one line");
  const starters = starterFiles(mediator);
  if (starters.some(({ path }) => path === `agents/${mediator}.ts`)) {
    refuse("name", `\`${mediator}\` is an agent of the starter team; name a person as the mediator`);
  }
  const directory = options.directory ?? ".";
  attempt("create", directory, () => mkdirSync(directory, { recursive: true }));
  const root = realpathSync(directory);

  const inspect = inspector(root);
  const configs = configFilesIn(root);
  const ownRoster = [...configs, ...agentFilesIn(root).map(({ file }) => file)];
  const isWanted = (path: string): boolean => {
    if (path.startsWith("agents/")) return ownRoster.length === 0;
    if (path.startsWith("roster.config.")) return configs.length === 0;
    // Our lock belongs to our flake only.
    return path !== "flake.lock" || inspect("flake.nix").kind === "missing";
  };
  const wanted = starters.filter(({ path }) => isWanted(path));
  const missing = wanted.filter(({ path }) => inspect(path).kind === "missing");
  const kept = [...ownRoster, ...wanted.filter((file) => !missing.includes(file)).map(({ path }) => path)];

  for (const { path, content } of missing)
    attempt("write", path, () => writeAtomically(join(root, path), content));
  const created = [...missing.map(({ path }) => path), ...linkPackage(root)];
  const trusted = configs.length === 0 && !ownRoster.some(isCode);
  if (trusted) await grantTrust(root);
  return { root, created: created.sort(), kept: kept.sort(), trusted };
}
