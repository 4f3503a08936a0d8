import { existsSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../files/system-error.ts";
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { ownSocket } from "../../runtime/protocol/places.ts";
import { isServed } from "../../runtime/protocol/served.ts";
import { copyState, exportState, importState } from "../../runtime/store/backup.ts";
import type { BackupSummary } from "../../runtime/store/backup-format.ts";
import { sqlitePath } from "../../runtime/store/open.ts";
import { openSqlite } from "../../runtime/store/sqlite.ts";
import { Store } from "../../runtime/store/store.ts";
import { linesOfFile, writeBackup } from "../backup-file.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { whileStopped } from "../stopped-store.ts";
import { withTeam } from "../team-client.ts";
import { count, printJson, printLines } from "../terminal.ts";

type Write = (text: string) => void;

function done(
  options: CommonOptions,
  summary: BackupSummary,
  file: string,
  say: (what: string) => string,
): ExitCode {
  const { tasks, events, records } = summary;
  if (options.json) printJson({ ok: true, file, ...summary });
  else
    printLines([say(`${count(tasks, "task")}, ${count(events, "event")} and ${count(records, "record")}`)]);
  return 0;
}

function fromController(options: CommonOptions, write: Write): Promise<BackupSummary> {
  return withTeam(
    options,
    (team) =>
      new Promise((resolve, reject) => {
        const onText = (text: string): void => {
          try {
            write(text);
          } catch (error) {
            reject(error);
          }
        };
        team.call("state.export", {}, onText).then(resolve, reject);
      }),
  );
}

function refuseMissingFile(state: string): void {
  if (!existsSync(sqlitePath(state))) refuse("store", `there is no SQLite store in ${quote(state)}`);
}

function fromStopped(options: CommonOptions, write: Write): Promise<BackupSummary> {
  return whileStopped(options, ({ state, settings, withStore }) => {
    // An empty backup would replace a good one.
    if (settings.store?.postgres === undefined) refuseMissingFile(state);
    return withStore((store) => exportState(store, async (text) => write(text)));
  });
}

export async function exportToFile(options: CommonOptions, [file]: [string]): Promise<ExitCode> {
  if (file === "-") refuse("usage", "a backup goes to a file, so that it is whole or absent; name one");
  const from = (await isServed(ownSocket(options.directory))) ? fromController : fromStopped;
  const summary = await writeBackup(file, (write) => from(options, write));
  return done(options, summary, file, (what) => `wrote ${what} to ${file}`);
}

export async function importFromFile(options: CommonOptions, [file]: [string]): Promise<ExitCode> {
  attempt("read", file, () => statSync(file));
  const summary = await whileStopped(options, ({ withStore }) =>
    withStore((store) => importState(store, () => linesOfFile(file))),
  );
  return done(options, summary, file, (what) => `imported ${what}`);
}

export function move(options: CommonOptions): Promise<ExitCode> {
  return whileStopped(options, async ({ state, settings, withStore }) => {
    if (settings.store?.postgres === undefined) refuse("store", "set `store.postgres` to the database first");
    refuseMissingFile(state);
    const path = sqlitePath(state);
    const old = await Store.open(openSqlite(path));
    const summary = await withStore((store) => copyState(old, store)).finally(() => old.close());
    // Under its old name it would come back into use, out of date, if the setting were ever lost.
    const kept = join(state, `store-moved-${new Date().toISOString().replace(/[-:.]/g, "")}.sqlite`);
    for (const ending of ["", "-wal", "-shm"].filter((it) => existsSync(path + it)))
      attempt("rename", path, () => renameSync(path + ending, kept + ending));
    return done(
      options,
      summary,
      kept,
      (what) => `moved and verified ${what}; the old store is kept as ${kept}`,
    );
  });
}
