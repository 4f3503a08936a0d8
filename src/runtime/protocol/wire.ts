// What travels on a socket: one JSON object a line, in both directions.

export const longestRequest = 1024 * 1024;

export interface Request {
  id: number;
  op: string;
  args?: unknown;
  /** Heeded only from an operator. Otherwise the socket says who is asking. */
  as?: string | undefined;
  session?: string | undefined;
}

export interface Fault {
  rule: string;
  message: string;
}

/** The answer to everything on a host, from `roster down` to `roster up`. */
export const teamIsDown: Fault = {
  rule: "down",
  message: "the team is down; an operator brings it back with `roster up`",
};

/** Any number of items, then one result or error. An error about a line that was no request has the id null. */
export type Response =
  | { id: number; item: unknown }
  | { id: number; result: unknown; actor: string }
  | { id: number | null; error: Fault };

/** Cuts a stream into lines. One that is too long is reported once, as null, and never kept. */
export class Lines {
  private readonly longest: number;
  private parts: Buffer[] = [];
  private size = 0;

  constructor(longest = Number.POSITIVE_INFINITY) {
    this.longest = longest;
  }

  *take(chunk: Buffer): Generator<string | null> {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(0x0a, start);
      const part = chunk.subarray(start, end === -1 ? chunk.length : end);
      const wasTooLong = this.size > this.longest;
      this.size += part.length;
      if (this.size <= this.longest) this.parts.push(part);
      else if (!wasTooLong) yield null;
      if (end === -1) return;
      const line = this.size > this.longest ? undefined : Buffer.concat(this.parts).toString();
      [this.parts, this.size, start] = [[], 0, end + 1];
      if (line !== undefined) yield line;
    }
  }
}

export function frame(message: Request | Response): string {
  return `${JSON.stringify(message)}\n`;
}
