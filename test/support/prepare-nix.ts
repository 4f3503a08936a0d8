// For .ci/run: gets Nix and its store ready before several tiers start at once.
// Prints why tiers 3 and 4 will skip, or nothing if they can run.
import { findNix } from "./nix-find.ts";
import { findSources } from "./nix-sources.ts";

const nix = await findNix();
if (nix.skip !== undefined) throw new Error(nix.skip);
console.log((await findSources(nix.env)).skip ?? "");
