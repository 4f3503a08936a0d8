// Asks Claude Code over the control protocol of its SDK.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readText } from "../../files/decode.ts";
import type { AnswerEntry } from "../../files/entries/entry.ts";
import { formatJson, parseJson } from "../../files/json.ts";
import { writeAtomically } from "../../files/write.ts";
import { isMap, valueAt } from "../../roster/schema/walk.ts";
import type { Observation } from "../../routing/observation.ts";
import type { Claim, Evidence } from "../../routing/schema/host.ts";
import { converse, type Line, understood } from "./converse.ts";
import type { Probe } from "./probe.ts";

const localSettings = ".claude/settings.local.json";
const effortVariable = "CLAUDE_CODE_EFFORT_LEVEL";
const modelVariable = /^(ANTHROPIC_(DEFAULT_[A-Z]+_)?MODEL|CLAUDE_CODE_EFFORT_LEVEL)$/;

const initialized = z.object({
  claude_code_version: z.string(),
  agents: z.array(z.object({ model: z.string().optional() })),
  models: z.array(
    z.object({
      value: z.string(),
      resolvedModel: z.string().optional(),
      supportedEffortLevels: z.array(z.string()).default([]),
    }),
  ),
});

const settled = z.object({
  effective: z.object({
    model: z.string().optional(),
    permissions: z.object({ deny: z.array(z.string()).optional() }).optional(),
  }),
  applied: z.object({ model: z.string(), effort: z.string().nullish() }),
});

function projectSettings(workspace: string): unknown[] {
  return [".claude/settings.json", localSettings]
    .filter((file) => existsSync(join(workspace, file)))
    .map((file) => parseJson(readText(workspace, file), file));
}

/** Only the keys that choose a model. Others name commands, which `claude -p` would run with no question of trust. */
function modelSettings(layers: readonly unknown[]): object {
  const values = (...path: string[]): unknown[] =>
    layers.flatMap((layer) => [valueAt(layer, path)]).filter(Boolean);
  const merged = (key: string): object => Object.assign({}, ...values(key).filter(isMap));
  const allowed = values("availableModels").flat();
  return {
    model: values("model").at(-1),
    effortLevel: values("effortLevel").at(-1),
    modelSettings: merged("modelSettings"),
    availableModels: allowed.length > 0 ? allowed : undefined,
    env: Object.fromEntries(Object.entries(merged("env")).filter(([name]) => modelVariable.test(name))),
    permissions: { deny: values("permissions", "deny").flat() },
    disableAllHooks: true,
  };
}

async function interview({ send, next }: Line): Promise<Observation> {
  const control = async (subtype: string, more = {}): Promise<{ subtype: string; response?: unknown }> => {
    send({ type: "control_request", request_id: subtype, request: { subtype, ...more } });
    const reply = z.object({
      request_id: z.literal(subtype),
      subtype: z.string(),
      response: z.unknown().optional(),
    });
    return (await next(z.object({ response: reply }))).response;
  };
  const ask = async <T>(subtype: string, shape: z.ZodType<T>): Promise<T> =>
    understood(shape, (await control(subtype)).response, `Claude Code's ${subtype}`);
  const { claude_code_version: version, agents, models: offered } = await ask("initialize", initialized);
  const { effective, applied } = await ask("get_settings", settled);
  // Any other model would be tried against the API.
  const switches = (await control("set_model", { model: "default" })).subtype === "success";

  const from = (what: string): Evidence => ({ kind: "adapter-probe", locator: `claude ${version}: ${what}` });
  const claim = (holds: boolean, what: string): Claim => ({
    state: holds ? "available" : "unavailable",
    evidence: from(what),
  });
  const models = offered.filter(({ value }) => value !== "default");
  const running = models.filter(({ value, resolvedModel }) => [value, resolvedModel].includes(applied.model));
  const model = (running.find(({ value }) => value === effective.model) ?? running[0])?.value;
  const maySpawn =
    agents.length > 0 && !effective.permissions?.deny?.some((it) => ["Agent", "Task"].includes(it));
  return {
    version,
    models: models.map(({ value, resolvedModel, supportedEffortLevels }) => ({
      id: value,
      label: resolvedModel,
      efforts: supportedEffortLevels,
      evidence: from("initialize lists it"),
    })),
    inUse:
      model === undefined
        ? undefined
        : {
            model,
            effort: applied.effort ?? undefined,
            locator: from("get_settings in a new session").locator,
          },
    capabilities: {
      subagents: claim(maySpawn, "the agents in initialize, and permissions.deny"),
      model_selection: {
        ...claim(true, "the models in initialize, and set_model"),
        scopes: switches ? ["current-session", "new-session"] : ["new-session"],
      },
      ...(agents.some((agent) => agent.model) && {
        per_agent_model_selection: claim(maySpawn, "an agent in initialize has a model of its own"),
      }),
    },
  };
}

export const probe: Probe = {
  observe(place) {
    const file = join(place.scratch, "settings.json");
    writeAtomically(file, formatJson(modelSettings(projectSettings(place.workspace))), { durable: false });
    const protocol = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"];
    const quiet = ["--no-session-persistence", "--strict-mcp-config", `--settings=${file}`];
    return converse(place, ["-p", ...protocol, ...quiet], interview);
  },

  settings({ model, effort }, workspace) {
    const set = (value: string, ...at: string[]): AnswerEntry[] => [
      { kind: "answer", path: localSettings, format: "json", at, value },
    ];
    // `effortLevel` cannot hold `max`. The variable can, and outranks it, so it is emptied when the effort falls.
    const isPinned = projectSettings(workspace).some((layer) => valueAt(layer, ["env", effortVariable]));
    if (effort === undefined) return set(model, "model");
    if (effort === "max") return [...set(model, "model"), ...set(effort, "env", effortVariable)];
    return [
      ...set(model, "model"),
      ...set(effort, "effortLevel"),
      ...(isPinned ? set("", "env", effortVariable) : []),
    ];
  },
};
