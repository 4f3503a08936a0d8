// What a config lists in `extensions`. Every config imports this file, so it loads nothing.
import type { Answer, EventOf, Outcome, Point, PointKind } from "./kinds.ts";
import type { PointOf, PointRef } from "./points.ts";
import type { PackDefinition, ToolDefinition } from "./tools.ts";

export interface HandlerContext {
  /** Runs the handlers of a point. */
  fire<Ref extends PointRef>(point: Ref, event: EventOf<PointOf<Ref>>): Promise<Outcome<PointOf<Ref>>>;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a handler with nothing to say needs no `return`
type Maybe<T> = T | undefined | void | Promise<T | undefined | void>;

export interface HandlerDefinition<Ref extends PointRef> {
  on: Ref;
  /** Unique among the handlers of its point in one config. */
  name: string;
  description?: string;
  /** Lower runs first; by default 0. Among equals the user's come before the project's, each as listed. */
  order?: number;
  /** By default, 5000. */
  timeoutMs?: number;
  run(event: EventOf<PointOf<Ref>>, context: HandlerContext): Maybe<Answer<PointOf<Ref>>>;
}

export interface Handler extends Omit<HandlerDefinition<PointRef>, "run"> {
  run(event: never, context: HandlerContext): unknown;
}

/** Something that config defines and another part of the product serves. Names are unique for each `defines`. */
export interface Definition {
  defines: string;
  name: string;
  description?: string;
}

/** The type of each sort of definition, by its `defines`. */
export interface Definitions {
  tool: Definition & ToolDefinition;
  pack: Definition & PackDefinition;
}

/** Lists may nest, so a module can export several as one. */
export type Extension = Handler | Point | Definition | readonly Extension[];

/** Gives a handler the types of its point. */
export function defineHandler<Ref extends PointRef>(handler: HandlerDefinition<Ref>): Handler {
  return handler;
}

/** Declares a point of your own: `definePoint<"guard", { version: string }>({ ... })`. */
export function definePoint<Kind extends PointKind, Event, Item = unknown>(point: {
  name: string;
  kind: Kind;
  description: string;
}): Point<Kind, Event, Item> {
  return point;
}
