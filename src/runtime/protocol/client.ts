import { connect, type Socket } from "node:net";
import { errorCode, systemCause } from "../../files/system-error.ts";
import { failure, RosterError, refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { hostSockets, socketAddress } from "./places.ts";
import { frame, Lines, longestRequest, type Request, type Response } from "./wire.ts";

/** By the name of each operation, what it takes, streams and returns. */
export type Api = Record<string, { args: unknown; item: unknown; result: unknown }>;

export type Sender = Pick<Request, "as" | "session">;

interface Pending {
  resolve(result: unknown): void;
  reject(error: Error): void;
  onItem(item: unknown): void;
}

const cutOff = "the controller went away before it answered, so this may or may not have taken effect";
const onAHost =
  "only root, the agents and the accounts in agentRoster.runtime.operators have a socket, " +
  "and only while agent-roster.target is active";

/** Undefined when nobody listens there. */
export async function reach(path: string): Promise<Socket | undefined> {
  try {
    const { address, release } = socketAddress(path);
    return await new Promise<Socket>((resolve, reject) => {
      const socket: Socket = connect(address, () => resolve(socket)).on("error", reject);
    }).finally(release);
  } catch (error) {
    if (["ENOENT", "ECONNREFUSED"].includes(errorCode(error) ?? "")) return undefined;
    const cause = systemCause(error);
    if (cause === undefined) throw error;
    return refuse("controller", `cannot reach the controller at ${quote(path)}: ${cause}`);
  }
}

/** One connection, on which any number of calls may be under way. */
export class Client<Operations extends Api> {
  /** Who the controller took the latest caller for. */
  actor: string | undefined;
  /** Resolves when the connection has ended, from either side. */
  readonly closed: Promise<void>;
  private readonly socket: Socket;
  private readonly sender: Sender;
  private readonly pending = new Map<number, Pending>();
  private lastId = 0;

  constructor(socket: Socket, sender: Sender = {}) {
    this.socket = socket;
    this.sender = sender;
    const lines = new Lines();
    socket.on("data", (chunk: Buffer) => {
      for (const line of lines.take(chunk)) this.receive(JSON.parse(String(line)));
    });
    this.closed = new Promise((resolve) => socket.on("close", () => resolve()));
    socket.on("close", () => this.failAll(new RosterError([failure("connection", cutOff)])));
  }

  static async open<Operations extends Api>(path: string, sender?: Sender): Promise<Client<Operations>> {
    const socket = await reach(path);
    if (socket !== undefined) return new Client(socket, sender);
    const advice = path.startsWith(hostSockets) ? onAHost : "start one with `roster up --detach`";
    return refuse("connection", `no controller is running at ${quote(path)}; ${advice}`);
  }

  async call<Name extends keyof Operations & string>(
    op: Name,
    args: Operations[Name]["args"],
    onItem: (item: Operations[Name]["item"]) => void = () => {},
  ): Promise<Operations[Name]["result"]> {
    const id = ++this.lastId;
    const line = frame({ id, op, args, ...this.sender });
    const size = Buffer.byteLength(line) - 1;
    if (size > longestRequest)
      refuse("request", `the request has ${size} bytes, and ${longestRequest} is the most`);
    if (this.socket.destroyed) refuse("connection", "the connection to the controller has ended");
    return new Promise((resolve, reject) => {
      this.pending.set(id, { resolve, reject, onItem });
      this.socket.write(line);
    });
  }

  close(): void {
    this.socket.destroy();
  }

  private failAll(error: Error): void {
    for (const { reject } of this.pending.values()) reject(error);
    this.pending.clear();
  }

  private receive(response: Response): void {
    const call = this.pending.get(response.id ?? 0);
    if (!("item" in response)) this.pending.delete(response.id ?? 0);
    if ("item" in response) call?.onItem(response.item);
    else if ("result" in response) {
      this.actor = response.actor;
      call?.resolve(response.result);
    } else {
      const error = new RosterError([failure(response.error.rule, response.error.message)]);
      if (response.id === null) this.failAll(error);
      else call?.reject(error);
    }
  }
}
