// One view of a request, whichever of the three APIs carried it.

export type Api = "messages" | "responses" | "chat";

// biome-ignore lint/suspicious/noExplicitAny: JSON from another program, which tests pick apart
export type Json = any;

export interface Turn {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  /** For a tool's result, the tool. */
  tool?: string | undefined;
}

export interface ModelRequest {
  api: Api;
  model: string;
  effort: string | undefined;
  /** The system prompt and every developer message. */
  system: string;
  turns: Turn[];
  /** All of the turns' text, the system's included. */
  text: string;
  /** The tools on offer. One in a namespace is `namespace.name`. */
  tools: string[];
  /** What each tool call so far gave back. */
  results: string[];
  headers: Record<string, string | string[] | undefined>;
  body: Json;
}

function textOf(content: Json): string {
  if (Array.isArray(content)) return content.map(textOf).join("\n");
  return typeof content === "string" ? content : (content?.text ?? content?.encrypted_content ?? "");
}

function turn(role: string, content: Json, tool?: string): Turn {
  return { role: role === "developer" ? "system" : (role as Turn["role"]), text: textOf(content), tool };
}

function toolNames(tools: Json[] = []): string[] {
  return tools.flatMap((tool) =>
    tool.type === "namespace"
      ? toolNames(tool.tools).map((name) => `${tool.name}.${name}`)
      : [tool.name ?? tool.function?.name ?? tool.type],
  );
}

const turnsOf: Record<Api, (body: Json) => Turn[]> = {
  messages: ({ system, messages }) => {
    const blocks: Json[] = messages.flatMap(({ role, content }: Json) =>
      (Array.isArray(content) ? content : [{ text: content }]).map((block) => ({ ...block, role })),
    );
    const toolOf = (id: string) => blocks.find((block) => block.id === id)?.name;
    const turns = blocks.map((block) =>
      block.type === "tool_result"
        ? turn("tool", block.content, toolOf(block.tool_use_id))
        : turn(block.role, block),
    );
    return [turn("system", system), ...turns];
  },
  responses: ({ instructions, input }) => {
    const toolOf = (id: string) => input.find((item: Json) => item.call_id === id)?.name;
    const turns = input.map((item: Json) =>
      item.type?.endsWith("_output")
        ? turn("tool", item.output, toolOf(item.call_id))
        : turn(item.role ?? (item.type === "agent_message" ? "user" : "assistant"), item.content),
    );
    return [turn("system", instructions), ...turns];
  },
  chat: ({ messages }) => {
    const calls: Json[] = messages.flatMap((message: Json) => message.tool_calls ?? []);
    const toolOf = (id: string) => calls.find((call) => call.id === id)?.function.name;
    return messages.map(({ role, content, tool_call_id }: Json) => turn(role, content, toolOf(tool_call_id)));
  },
};

export function readRequest(api: Api, headers: ModelRequest["headers"], body: Json): ModelRequest {
  const turns = turnsOf[api](body);
  const texts = (role: Turn["role"]) => turns.filter((it) => it.role === role).map(({ text }) => text);
  const inInput: Json[] = (body.input ?? []).flatMap((item: Json) => item.tools ?? []);
  return {
    api,
    model: body.model,
    effort: body.output_config?.effort ?? body.reasoning?.effort ?? body.reasoning_effort,
    system: texts("system").join("\n"),
    turns,
    text: turns.map(({ text }) => text).join("\n"),
    tools: toolNames([...(body.tools ?? []), ...inInput]),
    results: texts("tool"),
    headers,
    body,
  };
}
