// Node makes stdout and stderr when they are first named, for a fifth of its own start-up time. The help does without.
import { fstatSync } from "node:fs";

let areOpen = false;

/** Before anything is written to the streams. */
export function openStreams(): void {
  if (areOpen) return;
  areOpen = true;
  // A reader that has seen enough, such as `head`, is no failure.
  for (const stream of [process.stdout, process.stderr])
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    });
}

/** The width of the terminal, if the stream is one. */
export function columnsOf(name: "stdout" | "stderr"): number | undefined {
  return fstatSync(name === "stdout" ? 1 : 2).isCharacterDevice() ? process[name].columns : undefined;
}

/** A config may have left a timer or a socket open, so leave once the output has drained. */
export function exitWhenDrained(exitCode: number): void {
  if (!areOpen) process.exit(exitCode);
  process.stdout.write("", () => process.stderr.write("", () => process.exit(exitCode)));
}
