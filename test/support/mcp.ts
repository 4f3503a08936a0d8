import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema, type ElicitResult } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";
import { cliPath } from "./cli.ts";

interface Options {
  /** By default, the built command. */
  cli?: string;
  args?: string[];
  env?: Record<string, string>;
  /** What a person answers, in turn. Without it the client cannot ask. */
  answers?: ElicitResult[];
}

export const yes: ElicitResult = { action: "accept", content: { approve: true } };

/** A client of `roster mcp` in a trusted project. */
export async function mcpClient(
  team: { root: string; env: object },
  { cli = cliPath, args = [], env, answers }: Options = {},
) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: answers && { elicitation: {} } });
  const questions: string[] = [];
  if (answers) {
    client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
      questions.push(params.message);
      return answers.shift() ?? { action: "cancel" };
    });
  }
  const command = { command: process.execPath, args: [cli, "--trust", "mcp", ...args] };
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({ ...command, cwd: team.root, env: { ...team.env, ...env } }),
  );
  return {
    questions,
    list: async () => (await client.listTools()).tools,
    /** The text of the result. */
    call: async (name: string, input: Record<string, unknown> = {}) =>
      ((await client.callTool({ name, arguments: input })).content as { text: string }[])[0]?.text ?? "",
  };
}

export function toolLog(home: string) {
  const path = join(home, ".local/state/agent-roster/tool-calls.jsonl");
  const lines = existsSync(path) ? readFileSync(path, "utf8").trimEnd().split("\n") : [];
  return lines.map((line) => JSON.parse(line));
}
