// One file for each agent in each session. Hooks run in parallel, so each change is made under a lock.
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { userFolder } from "../config/user-folders.ts";
import { emptyHistory, type History } from "../detectors/decide.ts";
import { fingerprint } from "../detectors/observe.ts";
import { withLock } from "../files/lock.ts";
import { writeAtomically } from "../files/write.ts";

export interface Session {
  history: History;
  /** The fingerprints of the latest events, each with the registration that dealt with it. */
  handled: [event: string, via: string][];
  /** A stop that the team's controller has not yet confirmed. */
  unreported?: { key: string; message: string } | undefined;
}

const keptForMs = 7 * 24 * 3600_000;

function historyFolder(): string {
  const moved = process.env.ROSTER_STATE_DIR ?? "";
  return join(isAbsolute(moved) ? moved : userFolder("XDG_STATE_HOME"), "history");
}

/** A history that is missing or damaged starts afresh: at worst, a loop is seen later. */
export function readSession(key: unknown): Session | undefined {
  try {
    const stored = JSON.parse(readFileSync(join(historyFolder(), `${fingerprint(key)}.json`), "utf8"));
    const { version, history, handled, unreported } = stored;
    const isSound = version === 1 && [history.observations, history.warnings, handled].every(Array.isArray);
    return isSound ? { history, handled, unreported } : undefined;
  } catch {
    return undefined;
  }
}

function removeOld(folder: string): void {
  for (const name of readdirSync(folder).filter((it) => /^[0-9a-f]{20}\.json$/.test(it))) {
    const stats = lstatSync(join(folder, name), { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > keptForMs) rmSync(join(folder, name), { force: true });
  }
}

/** `change` must be quick, as every parallel call waits for it. */
export function updateSession(key: unknown, change: (session: Session) => Session): Promise<Session> {
  const [folder, name] = [historyFolder(), `${fingerprint(key)}.json`];
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return withLock(folder, `${name}.lock`, () => {
    const before = readSession(key);
    if (before === undefined) removeOld(folder);
    const after = change(before ?? { history: emptyHistory, handled: [] });
    writeAtomically(join(folder, name), JSON.stringify({ version: 1, ...after }), {
      mode: 0o600,
      durable: false,
    });
    return after;
  });
}
