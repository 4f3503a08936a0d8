#!/usr/bin/env node
import { runProgram } from "./program.ts";

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

const exitCode = await runProgram(process.argv.slice(2));

// A config may have left a timer or a socket open, so leave once the output has drained.
process.stdout.write("", () => process.stderr.write("", () => process.exit(exitCode)));
