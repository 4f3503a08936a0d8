#!/usr/bin/env node
async function main(args: readonly string[]): Promise<void> {
  // A hook starts on every tool call, so it goes round the command table.
  if (args.includes("hook")) await (await import("../hook/shortcut.ts")).runIfHook(args);
  await (await import("./program.ts")).runAndExit(args);
}

// Node's own code for a promise that never settles, which must not pass for success.
process.on("beforeExit", () => {
  process.exitCode ??= 13;
});
void main(process.argv.slice(2));
