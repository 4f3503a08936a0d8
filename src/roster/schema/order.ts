// An order, with the keys of the `[order]` table of Gas City's TOML.
import * as z from "zod";
import { hints } from "./hints.ts";

const text = z.string().optional();
const command = z.string().register(hints, { needsTrust: true }).optional();
const trigger = z.enum(["cooldown", "cron", "condition", "event", "manual"]).optional();

const orderSchema = z.strictObject({
  description: text,
  agent: text,
  pool: text,
  formula: text,
  vars: z.record(z.string(), z.string()).optional(),
  exec: command,
  env: z.record(z.string(), z.string()).register(hints, { needsTrust: true }).optional(),
  timeout: text,
  trigger,
  gate: trigger,
  interval: text,
  schedule: text,
  tz: text,
  check: command,
  check_timeout: text,
  on: text,
  enabled: z.boolean().optional(),
  // These change nothing here.
  idempotent: z.boolean().optional(),
  skip_aliases: z.array(z.string()).optional(),
  scope: z.enum(["city", "rig"]).optional(),
});

export const orderFileSchema = z.strictObject({ order: orderSchema });

export type OrderInput = z.input<typeof orderSchema>;
