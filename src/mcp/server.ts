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

/** Every call goes through here. */
async function call(tool: Tool, written: unknown): Promise<CallToolResult> {
  const { value: input = {}, faults } = read("input", tool.input, written);
  refuseFaults("schema", faults);
  const returned = await tool.handler(input);
  const result = tool.output === undefined ? returned : tool.output.parse(returned);
  const text = typeof result === "string" ? result : JSON.stringify(result ?? null);
  return { content: [{ type: "text", text }], ...(isMap(result) && { structuredContent: result }) };
}

export interface ToolServer {
  server: Server;
  /** Resolves once the calls under way have been answered. */
  idle(): Promise<void>;
}

export function toolServer(tools: readonly Tool[]): ToolServer {
  const server = new Server(
    { name: manifest.name, version: manifest.version },
    { capabilities: { tools: {} } },
  );
  const pending = new Set<Promise<CallToolResult>>();
  const answer = async (name: string, input: unknown): Promise<CallToolResult> => {
    try {
      const tool = tools.find((it) => it.name === name);
      if (tool === undefined) throw new Error("there is no such tool");
      return await call(tool, input);
    } catch (error) {
      const cause = redact(error instanceof Error ? error.message : String(error));
      return { isError: true, content: [{ type: "text", text: `${name} error: ${cause}` }] };
    }
  };
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools.map(listingOf) }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
    const answered = answer(params.name, params.arguments ?? {}).finally(() => pending.delete(answered));
    pending.add(answered);
    return answered;
  });
  return { server, idle: async () => void (await Promise.all(pending)) };
}
