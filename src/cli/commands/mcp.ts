import { offerFor } from "../../mcp/offer.ts";
import { serveOverStdio } from "../../mcp/stdio.ts";
import type { CommonOptions, ExitCode } from "../command.ts";

export async function run(options: CommonOptions): Promise<ExitCode> {
  await serveOverStdio(() => offerFor(options));
  return 0;
}
