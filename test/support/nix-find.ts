import { delimiter, join } from "node:path";
import { execa } from "execa";
import { type Available, lastLine, type NixEnv, repository } from "./tiers.ts";

// The stand-in builds with the machine's own programs, so there is no sandbox and no binary cache.
const NIX_CONFIG = [
  "experimental-features = nix-command flakes",
  "sandbox = false",
  "build-users-group =",
  "builders =",
  "substituters =",
  "flake-registry =",
  "eval-cache = false",
  "warn-dirty = false",
  "max-jobs = auto",
].join("\n");

/** nixpkgs' library needs Nix 2.18. */
async function hasRecentNix(env: NixEnv): Promise<boolean> {
  const { stdout } = await execa("nix", ["--version"], { env, reject: false });
  const [, major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(stdout ?? "")?.map(Number) ?? [];
  return major > 2 || (major === 2 && minor >= 18);
}

/** The Nix on PATH if it is recent enough, else one unpacked into .tools/. */
export async function findNix(): Promise<Available<{ env: NixEnv }>> {
  const installed = { NIX_CONFIG, PATH: process.env.PATH ?? "" };
  if (await hasRecentNix(installed)) return { env: installed };

  const unpacked = { NIX_CONFIG, PATH: join(repository, ".tools/bin") + delimiter + installed.PATH };
  if (await hasRecentNix(unpacked)) return { env: unpacked };

  console.warn("No Nix 2.18 or later on PATH. Unpacking one into .tools/");
  const result = await execa("sh", [join(repository, "scripts/unpack-nix.sh")], { reject: false });
  return result.failed ? { skip: `no Nix 2.18 or later (${lastLine(result)})` } : { env: unpacked };
}
