// How each harness is told a provider and the session's settings. None of it holds a key.
import { defined } from "../parts/wiring.ts";
import type { Session } from "./session.ts";

/** Settings for one run, which outrank the variables and the user's and the project's settings. */
export function claudeSession({ route, contextTokens, autoCompact, transcriptDays, theme }: Session): object {
  // Each of these would take the conversation elsewhere, or another provider's credential to this one.
  const rivals = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_VERTEX",
  ];
  const env = defined({
    ...(route && { ...Object.fromEntries(rivals.map((it) => [it, ""])), ANTHROPIC_BASE_URL: route.url }),
    // The first sizes a model that Claude Code does not know, and the second limits one that it does.
    CLAUDE_CODE_MAX_CONTEXT_TOKENS: contextTokens?.toString(),
    CLAUDE_CODE_AUTO_COMPACT_WINDOW: contextTokens?.toString(),
  });
  return defined({
    apiKeyHelper: route && `printenv ${route.variable}`,
    env: Object.keys(env).length > 0 ? env : undefined,
    autoCompactEnabled: autoCompact,
    cleanupPeriodDays: transcriptDays,
    theme,
  });
}

export function codexSession({ route, contextTokens }: Session): Record<string, unknown> {
  return {
    ...(route && {
      // Codex keeps some names for itself.
      model_provider: `roster-${route.name}`,
      model_providers: {
        [`roster-${route.name}`]: { name: route.name, base_url: route.url, env_key: route.variable },
      },
    }),
    model_context_window: contextTokens,
  };
}

export function opencodeSession({ route, contextTokens: context, autoCompact }: Session): object {
  // With an output limit of 0, OpenCode uses its default.
  const model = context === undefined ? {} : { limit: { context, output: 0 } };
  return {
    ...(route && {
      model: `${route.name}/${route.model}`,
      // Otherwise a request on the side, such as for a title, may go to another provider.
      enabled_providers: [route.name],
      provider: {
        [route.name]: {
          npm: "@ai-sdk/openai-compatible",
          options: { baseURL: route.url, apiKey: `{env:${route.variable}}` },
          models: Object.fromEntries(route.models.map((id) => [id, model])),
        },
      },
    }),
    ...(autoCompact !== undefined && { compaction: { auto: autoCompact } }),
  };
}

/** Arguments, and statements for the launch's extension. */
export function piSession(session: Session, reasoning: boolean): { args: string[]; statements: string[] } {
  const { route, contextTokens = 128_000, autoCompact, theme } = session;
  // Under Pi's own name for a provider, a key that it has stored would win.
  const name = `roster-${route?.name}`;
  const model = {
    id: route?.model,
    name: route?.model,
    reasoning,
    input: ["text"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: contextTokens,
    maxTokens: 16_384,
  };
  const provider = route && {
    baseUrl: route.url,
    api: "openai-completions",
    apiKey: `$${route.variable}`,
    models: [model],
  };
  const refusal = 'pi.on("session_before_compact", ({ reason }) => ({ cancel: reason !== "manual" }));';
  return {
    args: [...(route ? ["--provider", name] : []), ...(theme ? ["--use-theme", theme] : [])],
    statements: [
      ...(provider ? [`pi.registerProvider("${name}", ${JSON.stringify(provider)});`] : []),
      ...(autoCompact === false ? [refusal] : []),
    ],
  };
}

/** Patches to rows that DSH always has. */
export function dshSession({ route, contextTokens, autoCompact }: Session): object[] {
  const name = `roster-${route?.name}`;
  const provider = route && {
    apiKeyEnv: route.variable,
    api: "openai-completions",
    baseURL: route.url,
    models: route.models.map((id) => defined({ id, contextWindow: contextTokens })),
  };
  return [
    ...(route
      ? [
          { id: "llm-pi-ai", config: { providers: { [name]: provider } } },
          { id: "agent-default-model", config: { provider: name, model: route.model } },
        ]
      : []),
    ...(autoCompact === undefined ? [] : [{ id: "compaction-basic", config: { auto: autoCompact } }]),
  ];
}
