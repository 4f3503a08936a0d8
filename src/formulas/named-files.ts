// The files that a definition names, by their paths from its layer's folder.
import { posix } from "node:path";
import { isMap } from "../roster/schema/walk.ts";
import type { Workflows } from "./types.ts";

const inCommand = /\$(?:\{(PACK_DIR|ORDER_DIR)\}|(PACK_DIR|ORDER_DIR))"?\/([\w./+-]+)/g;

export function descriptionPath(file: string, written: string): string {
  return posix.isAbsolute(written) ? written : posix.join(posix.dirname(file), written);
}

/** The paths that a command spells as `$PACK_DIR/...` or `$ORDER_DIR/...`. */
export function pathsInCommand(command: unknown): string[] {
  if (typeof command !== "string") return [];
  return Array.from(command.matchAll(inCommand), ([, braced, plain, path = ""]) =>
    posix.join((braced ?? plain) === "ORDER_DIR" ? "orders" : ".", path),
  );
}

/** The command with each of those paths moved to another place below `$PACK_DIR`. */
export function withPathsMoved(command: string, move: (path: string) => string): string {
  return command.replace(inCommand, (whole) => {
    const start = whole.slice(0, whole.indexOf("/")).replace("ORDER_DIR", "PACK_DIR");
    return `${start}/${move(pathsInCommand(whole)[0] ?? "")}`;
  });
}

/** The scripts that must travel with the formulas and orders. */
export function scriptPaths({ formulas, orders }: Workflows): string[] {
  const checks = [...formulas.values()].flatMap(({ steps }) =>
    steps.flatMap(({ check }) => (check?.layer ? [check.path] : [])),
  );
  const commands = [...orders.values()].flatMap(({ written }) =>
    [written.exec, written.check].flatMap(pathsInCommand),
  );
  return [...new Set([...checks, ...commands])];
}

/** Works on a value that has not been checked, since a pin is taken before anything is judged. */
export function namedFiles(file: string, value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => namedFiles(file, item));
  if (!isMap(value)) return [];
  const { description_file: description, path, exec, check } = value;
  return [
    ...(typeof description === "string" ? [descriptionPath(file, description)] : []),
    ...(typeof path === "string" ? [posix.normalize(path)] : []),
    ...[exec, check].flatMap(pathsInCommand),
    ...namedFiles(file, Object.values(value)),
  ];
}
