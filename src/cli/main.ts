#!/usr/bin/env node
const args = process.argv.slice(2);

// A hook starts on every tool call, so it goes round the command table.
if (args.includes("hook")) await (await import("../hook/shortcut.ts")).runIfHook(args);

// A reader that has seen enough, such as `head`, is no failure.
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });

const exitCode = await (await import("./program.ts")).runProgram(args);

// A config may have left a timer or a socket open, so leave once the output has drained.
process.stdout.write("", () => process.stderr.write("", () => process.exit(exitCode)));
