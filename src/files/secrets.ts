// Reads what a secret's reference names.
import { readFileSync } from "node:fs";
import { failure, RosterError } from "../roster/finding.ts";
import type { SecretReference } from "../roster/schema/secret.ts";
import { quote, withoutFinalNewlines } from "../roster/text.ts";
import { systemCause } from "./system-error.ts";

type Reading = { value: string } | { fault: string };

function read(variable: string, { file, env = "" }: SecretReference, inherited: NodeJS.ProcessEnv): Reading {
  if (file === undefined) {
    const value = inherited[env];
    return value === undefined ? { fault: `the variable ${quote(env)} is not set` } : { value };
  }
  try {
    const value = withoutFinalNewlines(readFileSync(file, "utf8"));
    return value.includes("\0")
      ? { fault: `${quote(file)} holds a NUL byte, which no variable can` }
      : { value };
  } catch (error) {
    // A service is handed secrets whose files it cannot read itself.
    const value = inherited[variable];
    if (value !== undefined) return { value };
    return { fault: `${quote(file)} cannot be read: ${systemCause(error) ?? "it is not a file of text"}` };
  }
}

/** The values by variable. Refuses with every secret that is missing, and never shows a value. */
export function readSecrets(
  secrets: Readonly<Record<string, SecretReference>>,
  inherited: NodeJS.ProcessEnv,
): Record<string, string> {
  const values: Record<string, string> = {};
  const faults = [];
  for (const [variable, reference] of Object.entries(secrets)) {
    const reading = read(variable, reference, inherited);
    if ("value" in reading) values[variable] = reading.value;
    else faults.push(failure("secret", `the secret ${quote(variable)} is missing: ${reading.fault}`));
  }
  if (faults.length > 0) throw new RosterError(faults);
  return values;
}
