// The models that a person has chosen for a harness.
import * as z from "zod";
import { name, stateSchema } from "./host.ts";

export const effortPolicies = ["highest-supported", "lowest-supported", "default"] as const;
export const noCustomPolicy = 'the policy `custom` has no value; write { "value": "<effort>" } instead';

export const effortSchema = z
  .strictObject({ policy: z.enum([...effortPolicies, "custom"]).optional(), value: name.optional() })
  .refine(({ policy }) => policy !== "custom", noCustomPolicy)
  .refine(
    ({ policy, value }) => (policy === undefined) !== (value === undefined),
    "give either `policy` or `value`",
  );

const tier = z.strictObject({
  model: name,
  source: z.literal("user-confirmed"),
  effort: effortSchema.optional(),
});

export const scopeSchema = z.enum(["project", "global"]);

export const profileSchema = z
  .strictObject({
    profile_version: z.literal(1),
    host: z.strictObject({
      id: name,
      adapter: name,
      provider: z.string().optional(),
      platform: z.string().optional(),
    }),
    scope: z
      .strictObject({ type: scopeSchema, workspace: z.string().optional() })
      .refine(({ type, workspace }) => type === "global" || Boolean(workspace), {
        path: ["workspace"],
        error: "a project's profile needs it",
      }),
    model_mode: z.enum(["single", "multi"]),
    single_model: z
      .strictObject({
        model: name,
        execution_effort: effortSchema.optional(),
        review_effort: effortSchema.optional(),
      })
      .optional(),
    tiers: z.strictObject({ routine: tier, standard: tier, high: tier, review: tier }).optional(),
    capabilities: z
      .strictObject({
        subagents: stateSchema.optional(),
        threads: stateSchema.optional(),
        parallelism: stateSchema.optional(),
        concurrency: z.int().min(1).optional(),
      })
      .optional(),
    created_at: z.string().optional(),
    updated_at: z.string().optional(),
  })
  .refine((it) => it.model_mode !== "single" || it.single_model !== undefined, {
    path: ["single_model"],
    error: "a single-model profile needs it",
  })
  .refine((it) => it.model_mode !== "multi" || it.tiers !== undefined, {
    path: ["tiers"],
    error: "a multi-model profile needs all four",
  });

export type Effort = z.infer<typeof effortSchema>;
export type Scope = z.infer<typeof scopeSchema>;
export type Profile = z.infer<typeof profileSchema>;
