// The work to be routed. Tickets come from many trackers, so keys that mean nothing here are let through.
import * as z from "zod";
import { type Difficulty, difficultyFrom, difficultySpellings } from "../difficulty.ts";
import { type Read, read } from "../read.ts";
import { name } from "./host.ts";
import { effortSchema, noCustomPolicy } from "./profile.ts";

export const shapeSchema = z.enum(["single-pass", "decomposed"]);

const difficulty = z.enum(difficultySpellings);
const ticketId = z.union([name, z.int()]);

export const ticketSchema = z.looseObject({
  id: ticketId,
  title: z.string().optional(),
  description: z.string().optional(),
  difficulty: difficulty.optional(),
  blocked_by: z.array(ticketId).default([]),
  done: z.boolean().optional(),
  /** The files and folders that it changes. */
  files: z.array(name).optional(),
  /** A key in the delegation map of the task's `agent`. */
  delegation: name.optional(),
});

export const taskSchema = z.looseObject({
  intent: z.enum(["route", "setup"]).optional(),
  title: z.string().optional(),
  description: z.string().optional(),
  shape: shapeSchema.optional(),
  formal_tickets_exist: z.boolean().optional(),
  difficulty: difficulty.default("moderate"),
  difficulty_source: z
    .enum(["explicit-user", "verified-ticket", "deterministic-policy", "heuristic", "unknown"])
    .default("unknown"),
  reasoning_policy: z.union([name.refine((it) => it !== "custom", noCustomPolicy), effortSchema]).nullish(),
  cost_sensitive: z.boolean().optional(),
  latency_sensitive: z.boolean().optional(),
  tickets: z.array(ticketSchema).default([]),
  requested_model: name.nullish(),
  /** The agent that hands the tickets out. */
  agent: name.optional(),
});

export type Shape = z.infer<typeof shapeSchema>;

type Written<S extends z.ZodObject> = z.output<z.ZodObject<S["shape"], z.core.$strip>>;

export interface Ticket extends Written<typeof ticketSchema> {
  id: string;
  blocked_by: string[];
  difficulty?: Difficulty;
}

export interface Task extends Omit<Written<typeof taskSchema>, "tickets"> {
  difficulty: Difficulty;
  tickets: Ticket[];
}

/** The task in one spelling. With none, it is one pass of moderate work. */
export function readTask(written: unknown = {}): Read<Task> {
  const { value: task, faults } = read("task", taskSchema, written);
  if (task === undefined) return { faults };
  const tickets = task.tickets.map((ticket) => ({
    ...ticket,
    id: String(ticket.id),
    blocked_by: ticket.blocked_by.map(String),
    difficulty: ticket.difficulty && difficultyFrom(ticket.difficulty),
  }));
  return { value: { ...task, difficulty: difficultyFrom(task.difficulty), tickets }, faults };
}

/** From structure alone, never from the length of a text. */
export function shapeOf({ shape, tickets }: Task): Shape {
  return shape ?? (tickets.length > 0 ? "decomposed" : "single-pass");
}
