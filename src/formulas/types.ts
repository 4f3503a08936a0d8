import type { Path, Problem } from "../roster/finding.ts";
import type { FormulaInput, Variable } from "../roster/schema/formula.ts";
import type { OrderInput } from "../roster/schema/order.ts";

/** `beside` is the folder of a lone file that is being shown. */
export type Layer = "user" | "project" | "beside";

/** A place in a file. The file is relative to its layer's folder. */
export interface Origin {
  layer: Layer;
  file: string;
  path: Path;
}

export type Fault = Pick<Problem, "rule" | "severity" | "message"> & Origin;

/** What a file in `formulas/` or `orders/` holds, before it is judged. Undefined when it could not be read. */
export interface Definition {
  name: string;
  layer: Layer;
  file: string;
  value: unknown;
}

export interface Check {
  path: string;
  /** The layer whose folder has the script. With none, the path starts at the agent's working directory. */
  layer?: Layer;
  timeoutMs: number;
}

export interface Step {
  id: string;
  title: string;
  description?: string;
  notes?: string;
  type?: string;
  priority?: number;
  tags: string[];
  metadata: Record<string, string>;
  /** A delegation key or a name. */
  assignee?: string;
  /** As written, with `depends_on`. */
  needs: string[];
  condition?: string;
  /** The step among whose `children` this one is. */
  parent?: string;
  attempts: number;
  /** When the attempts are spent, the work goes on regardless. */
  softFail: boolean;
  check?: Check;
  unsupported: string[];
  origin: Origin;
}

export interface Formula {
  name: string;
  layer: Layer;
  file: string;
  /** After `extends`, with each description file's text in place. */
  written: FormulaInput;
  vars: Record<string, Variable>;
  /** Each parent is followed by its children. */
  steps: Step[];
  /** The constructs that stop it from being used, each as a message names it. */
  unsupported: string[];
}

export type Trigger =
  | { kind: "cooldown"; intervalMs: number }
  | { kind: "cron"; schedule: string; tz: string }
  | { kind: "condition"; check: string; intervalMs: number; timeoutMs: number }
  | { kind: "event"; type: string }
  | { kind: "manual" };

export interface Order {
  name: string;
  layer: Layer;
  file: string;
  written: OrderInput;
  agent: string;
  enabled: boolean;
  trigger: Trigger;
  action: { formula: string } | { exec: string; timeoutMs: number };
  vars: Record<string, string>;
}

export interface Workflows {
  formulas: ReadonlyMap<string, Formula>;
  orders: ReadonlyMap<string, Order>;
}

/** A file that a definition names, or why it cannot be used. Undefined when there is none. */
export type Named = { text: string; executable: boolean } | { fault: string } | undefined;

export type ReadNamed = (layer: Layer, path: string) => Named;
