// The library's client. The operations listed here are public; the controller's others may change.
import { refuse } from "../../roster/finding.ts";
import { suggester } from "../../roster/suggest.ts";
import { quote } from "../../roster/text.ts";
import { Client } from "../protocol/client.ts";
import { ownSender, ownSocket } from "../protocol/places.ts";
import type { TeamEvent } from "../store/events.ts";
import type { TeamApi } from "./operations/index.ts";

const publicOperations = [
  "task.create",
  "task.show",
  "task.list",
  "task.update",
  "task.claim",
  "task.release",
  "task.close",
  "task.reopen",
  "mail.send",
  "mail.inbox",
  "mail.peek",
  "mail.read",
  "mail.reply",
  "mail.archive",
  "sling",
  "escalate",
] as const;

export interface ConnectOptions {
  /** A folder of the project. By default, the current one. A session knows its team without one. */
  directory?: string;
  /** The member to act as, for an operator. In an agent's session, it is that agent. */
  as?: string;
}

/** One connection. A refusal, and a controller that has gone, throw a `RosterError`. */
export interface TeamConnection {
  call<Name extends (typeof publicOperations)[number]>(
    operation: Name,
    args: TeamApi[Name]["args"],
  ): Promise<TeamApi[Name]["result"]>;
  /** Gives each event that matches, in order. With `follow`, it resolves only on `close`. */
  events(query: TeamApi["events"]["args"], listener: (event: TeamEvent) => void): Promise<void>;
  close(): void;
}

export async function connectTeam({ directory = ".", as }: ConnectOptions): Promise<TeamConnection> {
  const client = await Client.open<TeamApi>(ownSocket(directory), ownSender(as));
  let isClosed = false;
  const connection: TeamConnection = {
    async call(operation, args) {
      if (publicOperations.includes(operation)) return client.call(operation, args);
      return refuse(
        "request",
        `there is no operation ${quote(operation)}; ${suggester(publicOperations)(operation)}`,
      );
    },
    events: (query, listener) =>
      new Promise((resolve, reject) => {
        let hasThrown = false;
        const onPage = (page: TeamEvent[]): void => {
          try {
            for (const event of page) if (!isClosed && !hasThrown) listener(event);
          } catch (error) {
            hasThrown = true;
            reject(error);
          }
        };
        client.call("events", query, onPage).then(
          () => resolve(),
          (error) => (isClosed ? resolve() : reject(error)),
        );
      }),
    close() {
      isClosed = true;
      client.close();
    },
  };
  return connection;
}
