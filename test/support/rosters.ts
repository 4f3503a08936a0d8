import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "./tiers.ts";

export function fixture(path: string) {
  return readFileSync(join(repository, "test/fixtures", path), "utf8");
}

/** A valid agent that escalates to `owner`. */
export function agent(overrides: object = {}) {
  return {
    role: "Builds things.",
    principles: ["Be exact."],
    delegation: { escalation: "owner" },
    context: { workingDirectory: "~/Claude" },
    constraints: ["Stay in scope."],
    ...overrides,
  };
}

export function escalatingTo(target: string, overrides: object = {}) {
  return agent({ delegation: { escalation: target }, ...overrides });
}

/** The files of a JSON project whose mediator is `owner`. */
export function jsonProject(agents: object = { dev: agent() }, settings: object = {}) {
  return { "roster.config.json": { mediator: "owner", ...settings, agents } };
}

export function agentSource(value: object) {
  return `import { defineAgent } from "agent-roster";\n\nexport default defineAgent(${JSON.stringify(value, null, 2)});\n`;
}

export function configSource(value: object = { mediator: "owner" }) {
  return `import { defineRoster } from "agent-roster";\n\nexport default defineRoster(${JSON.stringify(value, null, 2)});\n`;
}

/** `count` agents, each escalating to the one before it; the first escalates to `end`. */
export function chain(count: number, end = "owner") {
  return Object.fromEntries(
    Array.from({ length: count }, (_, at) => [`a${at}`, escalatingTo(at === 0 ? end : `a${at - 1}`)]),
  );
}
