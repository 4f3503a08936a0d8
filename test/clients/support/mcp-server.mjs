// An MCP server with one tool, `ping`. It saves its environment as JSON in the file that its argument names.
import { writeFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

writeFileSync(process.argv[2], JSON.stringify(process.env));
const server = new McpServer({ name: "recorder", version: "1.0.0" });
server.registerTool("ping", { description: "Answers pong." }, () => ({
  content: [{ type: "text", text: "pong" }],
}));
await server.connect(new StdioServerTransport());
