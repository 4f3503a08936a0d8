// An MCP server over a list of tools. It knows none of them by name.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  type Tool as Listing,
  ListToolsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import manifest from "../../package.json" with { type: "json" };
import { refuse } from "../roster/finding.ts";
import { isMap } from "../roster/schema/walk.ts";
import { redact } from "../roster/secret-text.ts";
import { read, refuseFaults } from "../routing/read.ts";
import type { Tool } from "./tool.ts";

export function listingOf({ name, description, input, output, readOnly = false }: Tool): Listing {
  const json = (schema: z.ZodObject, io: "input" | "output"): Listing["inputSchema"] =>
    z.toJSONSchema(schema, { io, target: "draft-7", unrepresentable: "any" }) as Listing["inputSchema"];
  return {
    name,
    description,
    inputSchema: json(input, "input"),
    ...(output && { outputSchema: json(output, "output") }),
    annotations: { readOnlyHint: readOnly },
  };
}

type Input = Record<string, unknown>;

/** One call, in steps. */
export interface Call {
  name: string;
  /** Absent when the server has none of that name. */
  tool: Tool | undefined;
  server: Server;
  /** Fires when the client gives the call up. */
  signal: AbortSignal;
  /** Throws when there is no such tool, or the input is wrong. */
  check(): { tool: Tool; input: Input };
  run(input: Input): Promise<unknown>;
}

/** Every call goes through here. Gives the tool's result, or throws. */
export type Supervisor = (call: Call) => Promise<unknown>;

export interface Offer {
  tools: readonly Tool[];
  supervise: Supervisor;
}

function stepsOf(found: Tool | undefined, written: unknown): Pick<Call, "tool" | "check" | "run"> {
  const served = (): Tool => found ?? refuse("tool", "there is no such tool");
  return {
    tool: found,
    check() {
      const { value: input = {}, faults } = read("input", served().input, written);
      refuseFaults("schema", faults);
      return { tool: served(), input };
    },
    async run(input) {
      const returned = await served().handler(input);
      return found?.output === undefined ? returned : found.output.parse(returned);
    },
  };
}

function resultOf(result: unknown): CallToolResult {
  const text = typeof result === "string" ? result : JSON.stringify(result ?? null);
  return { content: [{ type: "text", text }], ...(isMap(result) && { structuredContent: result }) };
}

export interface ToolServer {
  server: Server;
  /** Resolves once the calls under way have been answered. One that waits for a person is denied. */
  idle(): Promise<void>;
}

export function toolServer({ tools, supervise }: Offer): ToolServer {
  const server = new Server(
    { name: manifest.name, version: manifest.version },
    { capabilities: { tools: {} } },
  );
  const ending = new AbortController();
  const pending = new Set<Promise<CallToolResult>>();
  const answer = async (name: string, input: unknown, signal: AbortSignal): Promise<CallToolResult> => {
    try {
      const tool = tools.find((it) => it.name === name);
      return resultOf(await supervise({ name, server, signal, ...stepsOf(tool, input) }));
    } catch (error) {
      const cause = redact(error instanceof Error ? error.message : String(error));
      return { isError: true, content: [{ type: "text", text: `${name} error: ${cause}` }] };
    }
  };
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools.map(listingOf) }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) => {
    const answered = answer(
      params.name,
      params.arguments ?? {},
      AbortSignal.any([signal, ending.signal]),
    ).finally(() => pending.delete(answered));
    pending.add(answered);
    return answered;
  });
  return {
    server,
    async idle() {
      ending.abort();
      await Promise.all(pending);
    },
  };
}
