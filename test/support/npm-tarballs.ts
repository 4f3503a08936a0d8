import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { nixEnv, repository } from "./nix.ts";

/** The flake downloads these itself, one with a scope and one without, so that its downloading is tested. */
const LEFT_TO_NIX = ["zod", "@types/node"];

type Locked = { name?: string; version: string; integrity?: string };

/** Where npm's cache keeps the tarball with this hash. */
function cachedFile(cache: string, integrity: string): string {
  const hex = Buffer.from(integrity.replace("sha512-", ""), "base64").toString("hex");
  return join(cache, "_cacache/content-v2/sha512", hex.slice(0, 2), hex.slice(2, 4), hex.slice(4));
}

/**
 * Gives the Nix store the tarballs that `npm ci` has already downloaded, under the names in nix/npm-tarball.nix.
 * Otherwise a new machine starts npm once for each. Nix still downloads any that is not in npm's cache.
 */
export async function addCachedTarballs(): Promise<void> {
  const { stdout: cache } = await execa`npm config get cache`;
  const { packages } = JSON.parse(readFileSync(join(repository, "package-lock.json"), "utf8"));
  const folder = await mkdtemp(join(tmpdir(), "roster-tarballs-"));
  try {
    const files = Object.entries<Locked>(packages).flatMap(([path, { version, integrity }]) => {
      const name = path.replace(/.*node_modules\//, "");
      if (!integrity || LEFT_TO_NIX.includes(name) || !existsSync(cachedFile(cache, integrity))) return [];
      const file = join(folder, `npm-${name}-${version}.tgz`.replace(/[@/]/g, "-"));
      copyFileSync(cachedFile(cache, integrity), file);
      return [file];
    });
    await execa({ env: nixEnv })`nix-store --add-fixed sha512 ${files}`;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
