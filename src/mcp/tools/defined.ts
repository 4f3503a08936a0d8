// The tools that config defines, as the server takes them.
import { invoke } from "../../extensions/invoke.ts";
import type { Registry } from "../../extensions/registry.ts";
import type { Tool } from "../tool.ts";

export function definedTools(registry: Registry, agent: string | null): Tool[] {
  return [...registry.definitions("tool").values()].map((definition) => {
    const { name, description, input, readOnly = false, ask, timeoutMs = 60_000 } = definition;
    return {
      name,
      description,
      input,
      readOnly,
      ...(ask && { approval: () => description }),
      async handler(checked) {
        // The input is not passed as the event, which is copied, since a schema may make an instance of a class.
        const run = (): unknown => definition.handler(checked, { ...registry.context, agent });
        const result = await invoke({ on: "tool.before", name, timeoutMs, run }, null, registry.context);
        if ("fault" in result) throw new Error(`it ${result.fault}`);
        return result.answer;
      },
    };
  });
}
