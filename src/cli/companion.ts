import type { Handshake } from "../mcp/handshake.ts";
import type { CommonOptions } from "./command.ts";
import { ownCommand } from "./own-command.ts";

/** Starts this installation's `roster mcp` for the same project, and checks what it serves. */
export async function checkCompanion(options: CommonOptions): Promise<Handshake> {
  const { handshake } = await import("../mcp/handshake.ts");
  const { command, args } = ownCommand(options, options.directory);
  return handshake(command, [...args, "mcp"]);
}
