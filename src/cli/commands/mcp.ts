import { serveOverStdio } from "../../mcp/stdio.ts";
import { toolsFor } from "../../mcp/tools/index.ts";
import type { CommonOptions, ExitCode } from "../command.ts";

export async function run(options: CommonOptions): Promise<ExitCode> {
  await serveOverStdio(() => toolsFor(options));
  return 0;
}
