import { cpSync, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { execa } from "execa";
import { postgresPrograms } from "../../support/postgres-server.ts";
import type { Container } from "./container.ts";

const home = dirname(postgresPrograms ?? "/");

export const noDebianPostgres = home.startsWith("/usr/lib/postgresql/")
  ? undefined
  : "Debian's PostgreSQL is not installed";

/** Copies this machine's server to where the stand-in looks. Debian's package would make every container much larger. */
export async function lendPostgres(container: Container): Promise<void> {
  const copy = (from: string, to = from) =>
    cpSync(from, join(container.root, to), { recursive: true, dereference: true });
  const programs = ["initdb", "postgres", "psql"].map((name) => join(home, "bin", name));
  const modules = ["dict_snowball.so", "plpgsql.so"].map((name) => join(home, "lib", name));
  for (const path of [...programs, ...modules]) copy(path);
  const data = join("/usr/share/postgresql", basename(home));
  cpSync(data, join(container.root, data), { recursive: true });

  const { stdout } = await execa`ldd ${programs}`;
  for (const [, library] of stdout.matchAll(/=> (?:\/usr)?(\/lib\/\S+)/g))
    if (!existsSync(join(container.root, "usr", library))) copy(library, join("usr", library));
  await container.link("/opt/postgresql", home);
}
