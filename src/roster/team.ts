// Twin of modules/lib/team.nix.
import { compareBytes } from "./text.ts";
import type { DraftAgent, DraftRoster } from "./types.ts";

/** Everyone who may be delegated to, in byte order. */
export function members({ agents, humans, mediator }: DraftRoster): string[] {
  return [...new Set([...Object.keys(agents), ...Object.keys(humans), mediator])].sort(compareBytes);
}

/** The name of the agent's Unix account, or null when it has none. */
export function accountName(name: string, { account }: DraftAgent): string | null {
  return account === false ? null : (account?.name ?? name);
}

export function accountUid({ account }: DraftAgent): number | null {
  return account === false ? null : (account?.uid ?? null);
}
