import type { Handshake } from "../mcp/handshake.ts";
import type { CommonOptions } from "./command.ts";

/** Starts this installation's `roster mcp` for the same project, and checks what it serves. */
export async function checkCompanion({ directory, trust }: CommonOptions): Promise<Handshake> {
  const { handshake } = await import("../mcp/handshake.ts");
  const args = [process.argv[1] ?? "", "-C", directory, ...(trust ? ["--trust"] : []), "mcp"];
  return handshake(process.execPath, args);
}
