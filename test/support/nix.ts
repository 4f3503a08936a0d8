import { execa, type Options } from "execa";
import { inject } from "vitest";
import { describeUnless } from "./skip.ts";

export { repository } from "./tiers.ts";

const found = inject("nix");
const sources = inject("sources");

/** `describe` for tests that need Nix to evaluate. */
export const describeNix = describeUnless(found.skip);

/** `describe` for tests that need a Nix store and the pinned sources. */
export const describeModules = describeUnless(sources.skip);

/** Why `describeModules` skips, if it does. */
export const modulesSkipReason = sources.skip;

/** Variables to add to a child's environment so that it finds `nix`, with the tests' settings. */
export const nixEnv: Record<string, string> = found.env ?? {};

// These three are store paths, and are empty outside `describeModules`.

/** The real nixpkgs library: `import "${nixpkgsLib}/lib"`. */
export const nixpkgsLib = sources.nixpkgsLib ?? "";

/** The real home-manager. Its NixOS module is `"${homeManager}/nixos"`. */
export const homeManager = sources.homeManager ?? "";

/** The stand-in for nixpkgs: `import standIn { }`, `builtins.getFlake "path:${standIn}"`, or `withStandIn`. */
export const standIn = sources.standIn ?? "";

/** Arguments that make a flake command use the stand-in. */
export const withStandIn = ["--override-input", "nixpkgs", `path:${standIn}`, "--no-write-lock-file"];

type NixOptions = Pick<Options, "cwd" | "env" | "input" | "reject" | "timeout">;

/** Runs `nix`. Rejects on failure, with its output in the message, unless `reject` is false. */
export function nix(args: string[], options: NixOptions = {}) {
  return execa("nix", args, { ...options, env: { ...nixEnv, ...options.env } });
}

/** The value of a Nix expression. It needs no store, so it cannot build or use flakes. Rejects with Nix's stderr. */
export async function evalNix(expression: string): Promise<unknown> {
  // Standard input has no size limit, unlike an argument.
  const result = await execa(
    "nix-instantiate",
    ["--store", "dummy://", "--eval", "--strict", "--json", "-"],
    {
      // On the largest rosters, Nix otherwise spends half its time collecting garbage.
      env: { ...nixEnv, GC_INITIAL_HEAP_SIZE: "2G" },
      input: expression,
      maxBuffer: 500_000_000,
      reject: false,
    },
  );
  if (result.failed) throw new Error(result.stderr || result.shortMessage);
  return JSON.parse(result.stdout);
}
