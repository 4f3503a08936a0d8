// Apart from the client, which every task command loads.
import { reach } from "./client.ts";

export async function isServed(path: string): Promise<boolean> {
  const socket = await reach(path);
  socket?.destroy();
  return socket !== undefined;
}
