// Node makes stdout and stderr when they are first named, for a fifth of its own start-up time. Most runs do without.
import { fstatSync, writeSync } from "node:fs";

type Name = "stdout" | "stderr";

const descriptors = { stdout: 1, stderr: 2 };
const standIns = new Map<Name, () => unknown>();

/** A reader that has seen enough, such as `head`, is no failure. */
function ignoreClosedPipe(error: unknown): void {
  if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
}

/** From now on, each stream is left unmade until something names it. */
export function deferStreams(): void {
  for (const name of ["stdout", "stderr"] as const) {
    const original = Object.getOwnPropertyDescriptor(process, name) ?? {};
    const get = (): unknown =>
      Object.defineProperty(process, name, original)[name].on("error", ignoreClosedPipe);
    standIns.set(name, get);
    Object.defineProperty(process, name, { get });
  }
}

function isUnmade(name: Name): boolean {
  return standIns.has(name) && Object.getOwnPropertyDescriptor(process, name)?.get === standIns.get(name);
}

export function isTerminal(name: Name): boolean {
  if (isUnmade(name) && !fstatSync(descriptors[name]).isCharacterDevice()) return false;
  return Boolean(process[name].isTTY);
}

export function write(name: Name, text: string): void {
  if (!isUnmade(name) || isTerminal(name)) {
    process[name].write(text);
    return;
  }
  let rest = Buffer.from(text);
  try {
    while (rest.length > 0) rest = rest.subarray(writeSync(descriptors[name], rest));
  } catch (error) {
    // Only a stream can wait for a full pipe that does not block.
    if ((error as NodeJS.ErrnoException).code === "EAGAIN") process[name].write(rest);
    else ignoreClosedPipe(error);
  }
}

/** A config may have left a timer or a socket open, so leave once the output has drained. */
export async function exitWhenDrained(exitCode: number): Promise<never> {
  for (const name of ["stdout", "stderr"] as const)
    if (!isUnmade(name)) await new Promise((resolve) => process[name].write("", resolve));
  return process.exit(exitCode);
}
