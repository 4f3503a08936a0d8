// The kinds of extension point, and what a handler of each is given and returns.

export const pointKinds = ["guard", "transform", "observer", "collector"] as const;

export type PointKind = (typeof pointKinds)[number];

export interface Point<Kind extends PointKind = PointKind, Event = unknown, Item = unknown> {
  name: string;
  kind: Kind;
  description: string;
  /** What it decides is committed, so the user's config may not take part. */
  projectOnly?: true;
  /** Never set: it carries the types. */
  types?: { event: Event; item: Item };
}

/** What a guard says. Returning nothing is `allow`, which overrules no other guard. */
export type Ruling = { decision: "allow"; reason?: string } | { decision: "ask" | "deny"; reason: string };

/** The strictest ruling, and the handler that gave it. */
export type Verdict = { decision: "allow" } | { decision: "ask" | "deny"; reason: string; handler: string };

export type EventOf<P extends Point> = NonNullable<P["types"]>["event"];
type ItemOf<P extends Point> = NonNullable<P["types"]>["item"];
type ValueOf<P extends Point> = EventOf<P> extends { value: infer Value } ? Value : never;

/** What a handler may return, beside nothing. */
export type Answer<P extends Point> = {
  guard: Ruling;
  transform: ValueOf<P>;
  observer: unknown;
  collector: ItemOf<P> | readonly ItemOf<P>[];
}[P["kind"]];

/** What firing a point gives. */
export type Outcome<P extends Point> = {
  guard: Verdict;
  transform: ValueOf<P>;
  observer: undefined;
  collector: { handler: string; item: ItemOf<P> }[];
}[P["kind"]];

type Unnamed<P extends Point> = Omit<P, "name">;

export function guard<Event>(description: string): Unnamed<Point<"guard", Event>> {
  return { kind: "guard", description };
}

/** Each handler gets the event with the `value` that the one before it returned. */
export function transform<Event extends { value: unknown }>(
  description: string,
): Unnamed<Point<"transform", Event>> {
  return { kind: "transform", description };
}

export function observer<Event>(description: string): Unnamed<Point<"observer", Event>> {
  return { kind: "observer", description };
}

export function collector<Event, Item>(description: string): Unnamed<Point<"collector", Event, Item>> {
  return { kind: "collector", description };
}

export function projectOnly<P>(point: P): P {
  return { ...point, projectOnly: true };
}
