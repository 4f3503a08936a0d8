// Twin of modules/lib/rules/secrets.nix.
import { fieldError, type Problem } from "../finding.ts";
import { sortedEntries } from "../text.ts";
import type { DraftRoster } from "../types.ts";
import { secretReference, variableFault } from "./secret-reference.ts";

export function storeSecret({ store }: Pick<DraftRoster, "store">): Problem[] {
  return store?.postgres === undefined ? [] : secretReference(null, ["store", "postgres"], store.postgres);
}

function agentSecrets(roster: DraftRoster): Problem[] {
  return sortedEntries(roster.agents).flatMap(([name, agent]) =>
    sortedEntries(agent.secrets ?? {}).flatMap(([variable, reference]) => [
      ...fieldError("secret", name, ["secrets", variable], variableFault(variable)),
      ...secretReference(name, ["secrets", variable], reference),
    ]),
  );
}

export function secrets(roster: DraftRoster): Problem[] {
  return [...agentSecrets(roster), ...storeSecret(roster)];
}
