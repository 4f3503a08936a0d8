// Twin of modules/lib/rules/notify.nix.
import { fieldError, type Problem } from "../finding.ts";
import { isOneLine } from "../text.ts";
import type { DraftRoster } from "../types.ts";
import { secretReference } from "./secret-reference.ts";

function commandFault([program = ""]: readonly string[]): string | undefined {
  return isOneLine(program) ? undefined : "needs a program, and then its arguments";
}

function addressFault(address: string): string | undefined {
  if (address.startsWith("http://") || address.startsWith("https://")) return undefined;
  return "must be an address that starts with http:// or https://, or a secret's reference";
}

export function notify({ notify: { command, webhook } = {} }: DraftRoster): Problem[] {
  const path = ["notify", "webhook"];
  return [
    ...fieldError("notify", null, ["notify", "command"], command && commandFault(command)),
    ...(typeof webhook === "string" ? fieldError("notify", null, path, addressFault(webhook)) : []),
    ...(typeof webhook === "object" ? secretReference(null, path, webhook) : []),
  ];
}
