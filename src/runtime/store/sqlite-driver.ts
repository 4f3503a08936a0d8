// Node's own SQLite, or on a Node without it the optional libsql, which has the same interface.
import { createRequire } from "node:module";
import { refuse } from "../../roster/finding.ts";
import type { Row, Value } from "./database.ts";

export interface Statement {
  all(values: readonly Value[]): Row[];
  run(values: readonly Value[]): void;
}

export interface Connection {
  exec(text: string): void;
  prepare(text: string): Statement;
  close(): void;
}

interface NativeConnection extends Omit<Connection, "prepare"> {
  prepare(text: string): Record<keyof Statement, (...values: unknown[]) => Row[]>;
}

type Driver = new (path: string) => NativeConnection;

function builtIn(): Driver | undefined {
  // Node 22 announces the module as experimental, which is no news to whoever runs a team.
  const { emitWarning } = process;
  process.emitWarning = (): void => {};
  try {
    return (process.getBuiltinModule("node:sqlite") as { DatabaseSync: Driver } | undefined)?.DatabaseSync;
  } finally {
    process.emitWarning = emitWarning;
  }
}

function libsql(): Driver {
  try {
    return createRequire(import.meta.url)("libsql");
  } catch {
    return refuse(
      "store",
      `Node ${process.versions.node} has no SQLite, and the optional package libsql did not load; ` +
        "use Node 22.13 or later, or install agent-roster with its optional dependencies",
    );
  }
}

export function connect(path: string): Connection {
  const own = builtIn();
  const native = new (own ?? libsql())(path);
  // libsql takes a lone null for an object of named values, so it gets them as one list.
  const spelt = (values: readonly Value[]): readonly unknown[] => (own === undefined ? [values] : values);
  return {
    exec: (text) => native.exec(text),
    close: () => native.close(),
    prepare(text: string): Statement {
      const statement = native.prepare(text);
      return {
        all: (values) => statement.all(...spelt(values)),
        run: (values) => void statement.run(...spelt(values)),
      };
    },
  };
}
