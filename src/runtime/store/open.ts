// Opens the store that the settings choose.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readSecrets } from "../../files/secrets.ts";
import { type Finding, located, RosterError, refuse, warning } from "../../roster/finding.ts";
import { storeSecret } from "../../roster/rules/secrets.ts";
import type { SecretReference } from "../../roster/schema/secret.ts";
import type { Settings } from "../../roster/schema/settings.ts";
import { quote } from "../../roster/text.ts";
import type { Database } from "./database.ts";
import { openSqlite } from "./sqlite.ts";
import type { StoreState } from "./state.ts";
import { Store } from "./store.ts";

/** A service that cannot read the secret's file is handed the URL in this variable. */
const urlVariable = "ROSTER_POSTGRES_URL";

export function sqlitePath(stateFolder: string): string {
  return join(stateFolder, "store.sqlite");
}

function urlReader(reference: SecretReference): () => string {
  const env = { ...process.env };
  // Whoever has the URL can forge any row, and agents inherit this environment.
  for (const name of [urlVariable, reference.env ?? urlVariable]) delete process.env[name];
  return () => {
    const url = readSecrets({ [urlVariable]: reference }, env)[urlVariable]?.trim() ?? "";
    if (/^postgres(ql)?:\/\/.*$/.test(url)) return url;
    return refuse("secret", "the secret of `store.postgres` must be one line that starts with postgres://");
  };
}

/** Refuses a secret that is missing, but not a server that is down. */
export async function openDatabase(
  stateFolder: string,
  { store }: Pick<Settings, "store">,
  controller: { host?: string | undefined; onState?(state: StoreState): void } = {},
): Promise<Database> {
  if (store?.postgres === undefined) return openSqlite(sqlitePath(stateFolder));
  // The user's own config may hold the setting too, and no rule has seen that.
  const problems = storeSecret({ store });
  if (problems.length > 0) throw new RosterError(problems.map((problem) => located(problem)));
  const url = urlReader(store.postgres);
  url();
  return (await import("./postgres.ts")).openPostgres({ url, ...controller });
}

async function holdsTasks(path: string): Promise<boolean> {
  const store = await Store.open(openSqlite(path));
  return (await store.read(({ tasks }) => tasks.list({ limit: 1 })).finally(() => store.close())).length > 0;
}

/** Work that the choice of PostgreSQL has left behind. A file that does not open may hold some. */
export async function unusedStoreWarnings(stateFolder: string, { kind }: StoreState): Promise<Finding[]> {
  const path = sqlitePath(stateFolder);
  if (kind === "sqlite" || !existsSync(path) || !(await holdsTasks(path).catch(() => true))) return [];
  const message =
    `the tasks in ${quote(path)} are not in use, as \`store.postgres\` is set; ` +
    "to bring them over, run `roster down` and `roster store move` before any new work";
  return [located(warning("store", null, ["store"], message))];
}
