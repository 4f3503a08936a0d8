// Checks and orders a graph of tickets in linear time, and without recursion, since a chain may be very long.
import { posix } from "node:path";
import { quote } from "../roster/text.ts";
import { some } from "./read.ts";
import type { Ticket } from "./schema/task.ts";

export interface OpenTicket {
  ticket: Ticket;
  /** The open tickets that must finish first: its blockers, and earlier owners of its files. */
  after: string[];
  /** From 1, which is the frontier: the tickets that may start now. */
  wave: number;
}

export interface Graph {
  /** In the order given. Empty when there is a fault. */
  open: OpenTicket[];
  faults: string[];
}

function referenceFaults(tickets: readonly Ticket[]): string[] {
  const ids = new Set<string>();
  const repeated = tickets.filter(({ id }) => ids.size === ids.add(id).size);
  return [
    ...repeated.map(({ id }) => `two tickets have the id ${quote(id)}`),
    ...tickets.flatMap(({ id, blocked_by }) =>
      blocked_by
        .filter((other) => !ids.has(other))
        .map((other) => `${quote(id)} is blocked by ${quote(other)}, which is not a ticket`),
    ),
  ];
}

/** Blockers first. A ticket in a loop, or behind one, is left out. */
function inOrder(tickets: readonly Ticket[]): Ticket[] {
  const waiting = new Map(tickets.map(({ id, blocked_by }) => [id, blocked_by.length]));
  const blocks = new Map(tickets.map(({ id }) => [id, [] as Ticket[]]));
  for (const ticket of tickets) for (const other of ticket.blocked_by) blocks.get(other)?.push(ticket);
  const order = tickets.filter(({ blocked_by }) => blocked_by.length === 0);
  for (const { id } of order) {
    for (const next of blocks.get(id) ?? []) {
      const left = (waiting.get(next.id) ?? 0) - 1;
      waiting.set(next.id, left);
      if (left === 0) order.push(next);
    }
  }
  return order;
}

/** Every stuck ticket has a stuck blocker, so following those must come round. */
function loopAmong(stuck: readonly Ticket[]): string {
  const blockers = new Map(stuck.map(({ id, blocked_by }) => [id, blocked_by]));
  const path = new Set<string>();
  let id = stuck[0]?.id ?? "";
  while (!path.has(id)) {
    path.add(id);
    id = blockers.get(id)?.find((other) => blockers.has(other)) ?? "";
  }
  const loop = [...path].slice([...path].indexOf(id));
  return `these tickets block each other: ${[...some(loop.map(quote)), quote(id)].join(" → ")}`;
}

/** Returns a function that hands a path to a ticket, and gives those that last had it or any part of it. */
function fileOwners(): (id: string, path: string) => string[] {
  const owner = new Map<string, string>();
  const within = new Map<string, string[]>();
  return (id, written) => {
    const path = posix.normalize(`/${written.replaceAll("\\", "/")}/`);
    const folders = Array.from(path.slice(0, -1).matchAll(/\//g), ({ index }) => path.slice(0, index + 1));
    const earlier = [...[...folders, path].flatMap((it) => owner.get(it) ?? []), ...(within.get(path) ?? [])];
    owner.set(path, id);
    within.delete(path);
    for (const folder of folders) (within.get(folder) ?? within.set(folder, []).get(folder))?.push(id);
    return earlier.filter((other) => other !== id);
  };
}

export function graphOf(tickets: readonly Ticket[]): Graph {
  const faults = referenceFaults(tickets);
  if (faults.length > 0) return { open: [], faults };
  const order = inOrder(tickets);
  if (order.length < tickets.length) {
    const ordered = new Set(order);
    return { open: [], faults: [loopAmong(tickets.filter((ticket) => !ordered.has(ticket)))] };
  }

  const claim = fileOwners();
  const open = new Map<string, OpenTicket>();
  for (const ticket of order.filter(({ done }) => !done)) {
    const sharers = (ticket.files ?? []).flatMap((path) => claim(ticket.id, path));
    const after = [...new Set([...ticket.blocked_by, ...sharers])].filter((id) => open.has(id));
    const wave = 1 + after.reduce((latest, id) => Math.max(latest, open.get(id)?.wave ?? 0), 0);
    open.set(ticket.id, { ticket, after, wave });
  }
  return { open: tickets.flatMap(({ id }) => open.get(id) ?? []), faults: [] };
}
