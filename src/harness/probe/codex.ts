// Asks Codex's app server, and reads the schema that the client prints of its own protocol.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readText } from "../../files/decode.ts";
import type { AnswerEntry } from "../../files/entries/entry.ts";
import { refuse } from "../../roster/finding.ts";
import { valueAt } from "../../roster/schema/walk.ts";
import type { Observation, ObservedModel } from "../../routing/observation.ts";
import type { Claim, Evidence } from "../../routing/schema/host.ts";
import { converse, type Line, outputOf, understood } from "./converse.ts";
import type { Probe, ProbePlace } from "./probe.ts";

/** Listed among the efforts, but they make Codex delegate or carry on by itself, which a plan decides. */
const modes = ["ultra", "persistent"];

const modelPage = z.object({
  nextCursor: z.string().nullish(),
  data: z.array(
    z.object({
      model: z.string(),
      hidden: z.boolean(),
      isDefault: z.boolean(),
      defaultReasoningEffort: z.string().nullish(),
      supportedReasoningEfforts: z.array(z.object({ reasoningEffort: z.string() })),
      multiAgentVersion: z.string().nullish(),
    }),
  ),
});

const count = z.int().min(1).nullish();
const configured = z.object({
  config: z.object({
    model: z.string().nullish(),
    model_reasoning_effort: z.string().nullish(),
    features: z.object({ multi_agent: z.unknown().optional() }).nullish(),
    agents: z
      .object({
        enabled: z.boolean().nullish(),
        max_concurrent_threads_per_session: count,
        max_threads: count,
      })
      .nullish(),
  }),
  layers: z.array(z.object({ disabledReason: z.string().nullish() })).nullish(),
});

interface Answers extends z.infer<typeof configured> {
  version: string;
  catalog: z.infer<typeof modelPage>["data"];
}

async function interview({ send, next }: Line, cwd: string): Promise<Answers> {
  let id = 0;
  const ask = async <T>(method: string, params: object, shape: z.ZodType<T>): Promise<T> => {
    id += 1;
    send({ id, method, params });
    const failure = z.object({ message: z.string() }).optional();
    const { result, error } = await next(
      z.object({ id: z.literal(id), result: z.unknown().optional(), error: failure }),
    );
    if (error) refuse("probe", `Codex's ${method} failed: ${error.message}`);
    return understood(shape, result, `Codex's ${method}`);
  };
  const clientInfo = { name: "roster", version: "1" };
  const { userAgent } = await ask("initialize", { clientInfo }, z.object({ userAgent: z.string() }));
  send({ method: "initialized" });
  const catalog: Answers["catalog"] = [];
  let cursor: string | null | undefined;
  do {
    const page = await ask("model/list", { includeHidden: true, cursor }, modelPage);
    catalog.push(...page.data);
    cursor = page.nextCursor;
  } while (cursor);
  const version = /\/(\S+)/.exec(userAgent)?.[1] ?? userAgent;
  return { version, catalog, ...(await ask("config/read", { cwd, includeLayers: true }, configured)) };
}

/** Whether a turn, and a spawn, can name a model. */
async function protocolOf(place: ProbePlace): Promise<{ turn: boolean; spawn: boolean }> {
  await outputOf(place, ["app-server", "generate-json-schema", "--out", place.scratch]);
  const schema = (name: string): unknown => {
    const file = join(place.scratch, "v2", `${name}.json`);
    return existsSync(file) ? JSON.parse(readText(".", file)) : undefined;
  };
  const hasModel = (type: unknown): boolean => valueAt(type, ["properties", "model"]) !== undefined;
  const items = [valueAt(schema("ItemStartedNotification"), ["definitions", "ThreadItem", "oneOf"])].flat();
  const spawn = items.find((it) => valueAt(it, ["properties", "type", "enum", 0]) === "collabAgentToolCall");
  return { turn: hasModel(schema("TurnStartParams")), spawn: hasModel(spawn) };
}

async function observe(place: ProbePlace): Promise<Observation> {
  const protocol = await protocolOf(place);
  const { version, catalog, config, layers } = await converse(place, ["app-server"], (line) =>
    interview(line, place.workspace),
  );
  const from = (kind: Evidence["kind"], what: string): Evidence => ({
    kind,
    locator: `codex ${version}: ${what}`,
  });
  const available = (kind: Evidence["kind"], what: string): Claim => ({
    state: "available",
    evidence: from(kind, what),
  });

  const model = config.model ?? catalog.find(({ isDefault }) => isDefault)?.model;
  const models: ObservedModel[] = catalog
    .filter((it) => !it.hidden || it.model === model)
    .map((it) => ({
      id: it.model,
      efforts: it.supportedReasoningEfforts
        .map((it) => it.reasoningEffort)
        .filter((it) => !modes.includes(it)),
      defaultEffort: it.defaultReasoningEffort ?? undefined,
      evidence: from("adapter-probe", "model/list lists it"),
    }));
  const running = models.find(({ id }) => id === model);
  if (model && !running)
    models.push({ id: model, efforts: [], evidence: from("host-config", "`model` names it") });

  const { agents, features } = config;
  const isOff = agents?.enabled === false || features?.multi_agent === false;
  const cap = agents?.max_concurrent_threads_per_session ?? agents?.max_threads;
  const capped = available("host-config", "the limit on threads under `agents`");
  const effort = config.model_reasoning_effort ?? running?.defaultEffort;
  return {
    version,
    models,
    inUse: model ? { model, effort, locator: `codex ${version}: config/read for a new session` } : undefined,
    capabilities: {
      ...(catalog.some((it) => it.multiAgentVersion) && {
        subagents: available("adapter-probe", "model/list"),
      }),
      ...(isOff && { subagents: { state: "unavailable", evidence: from("host-config", "agents are off") } }),
      model_selection: {
        ...available("host-schema", "`model` in config/read and in turn/start"),
        scopes: protocol.turn ? ["current-session", "new-session"] : ["new-session"],
      },
      ...(protocol.spawn && { per_agent_model_selection: available("host-schema", "`model` in a spawn") }),
      ...(cap && { parallelism: capped, concurrency: { ...capped, max_concurrency: cap } }),
    },
    ignoredSettings: layers?.find((it) => it.disabledReason)?.disabledReason ?? undefined,
  };
}

export const probe: Probe = {
  observe,
  settings: ({ model, effort }) =>
    Object.entries({ model, model_reasoning_effort: effort }).flatMap(([key, value]): AnswerEntry[] =>
      value === undefined
        ? []
        : [{ kind: "answer", path: ".codex/config.toml", format: "toml", at: [key], value }],
    ),
};
