import { writeSync } from "node:fs";

/** Writes a short text to stdout or stderr without their streams, which are slow to load. The reader may have gone. */
export function writeAll(descriptor: 1 | 2, text: string): void {
  for (let rest = Buffer.from(text); rest.length > 0; ) {
    try {
      rest = rest.subarray(writeSync(descriptor, rest));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return;
    }
  }
}
