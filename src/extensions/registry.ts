// The handlers of every config in force, and the one way to fire a point.
import { type Finding, failure, RosterError } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";
import type { Definitions, Handler, HandlerContext } from "./define.ts";
import { invoke } from "./invoke.ts";
import type { EventOf, Outcome, Point, Ruling, Verdict } from "./kinds.ts";
import { type PointOf, type PointRef, pointOf } from "./points.ts";
import type { ExtensionLayer, Registered } from "./read.ts";

/** Is told of a handler that failed, after which the others still run. */
export type OnFailure = (finding: Finding) => void;

function toStderr({ message }: Finding): void {
  process.stderr.write(`warning [extension]: ${message.replace(/\p{Cc}/gu, " ")}\n`);
}

export function warnInto(findings: Finding[]): OnFailure {
  return (finding) => findings.push({ ...finding, severity: "warning" });
}

export function handlerFailure(point: string, handler: string, fault: string): Finding {
  return failure("extension", `the handler ${quote(handler)} on ${quote(point)} ${fault}`);
}

function isRuling(answer: unknown): answer is Ruling {
  const { decision, reason } = Object(answer);
  return decision === "allow" || ((decision === "ask" || decision === "deny") && typeof reason === "string");
}

export class Registry {
  /** Lowest layer first. */
  readonly registered: readonly Registered[];
  /** For whatever runs config's code itself, such as a tool. */
  readonly context: HandlerContext = { fire: (point, event) => this.fire(point, event) };

  constructor(registered: readonly Registered[] = []) {
    this.registered = registered;
  }

  /** In the order in which they run. */
  handlers(ref: PointRef): (Handler & { layer: ExtensionLayer })[] {
    const { name, kind } = pointOf(ref);
    return this.registered
      .flatMap(({ layer, handlers }) =>
        handlers
          .filter(({ on }) => pointOf(on).name === name && pointOf(on).kind === kind)
          .map((handler) => ({ ...handler, layer })),
      )
      .sort((left, right) => (left.order ?? 0) - (right.order ?? 0));
  }

  has(ref: PointRef): boolean {
    return this.handlers(ref).length > 0;
  }

  /** By name. The project's definition hides the user's. */
  definitions<Sort extends keyof Definitions>(sort: Sort): Map<string, Definitions[Sort]> {
    const all = this.registered.flatMap(({ definitions }) => definitions);
    return new Map(
      all.filter(({ defines }) => defines === sort).map((it) => [it.name, it as Definitions[Sort]]),
    );
  }

  /**
   * A guard that fails denies. Without `onFailure`, an observer that fails is reported on stderr, and a transform or
   * a collector that fails throws a `RosterError`.
   */
  fire<Ref extends PointRef>(
    ref: Ref,
    event: EventOf<PointOf<Ref>>,
    onFailure?: OnFailure,
  ): Promise<Outcome<PointOf<Ref>>> {
    const point = pointOf(ref);
    const outcome = point.kind === "guard" ? this.judge(point, event) : this.gather(point, event, onFailure);
    return outcome as Promise<Outcome<PointOf<Ref>>>;
  }

  private async judge(point: Point, event: unknown): Promise<Verdict> {
    let verdict: Verdict = { decision: "allow" };
    for (const handler of this.handlers(point)) {
      const result = await invoke(handler, event, this.context);
      const ruling =
        "fault" in result ? undefined : result.answer === undefined ? { decision: "allow" } : result.answer;
      if (!isRuling(ruling)) {
        const fault = "fault" in result ? result.fault : "returned neither nothing nor { decision, reason }";
        const reason = handlerFailure(point.name, handler.name, fault).message;
        return { decision: "deny", reason, handler: handler.name };
      }
      if (ruling.decision === "allow") continue;
      const given = { decision: ruling.decision, reason: ruling.reason, handler: handler.name };
      if (given.decision === "deny") return given;
      if (verdict.decision === "allow") verdict = given;
    }
    return verdict;
  }

  private async gather(point: Point, event: unknown, onFailure: OnFailure | undefined): Promise<unknown> {
    const items: { handler: string; item: unknown }[] = [];
    let current = event as { value: unknown };
    for (const handler of this.handlers(point)) {
      const result = await invoke(handler, current, this.context);
      if ("fault" in result) {
        const finding = handlerFailure(point.name, handler.name, result.fault);
        if (onFailure === undefined && point.kind !== "observer") throw new RosterError([finding]);
        (onFailure ?? toStderr)(finding);
      } else if (result.answer === undefined) continue;
      else if (point.kind === "transform") current = { ...current, value: result.answer };
      else for (const item of [result.answer].flat()) items.push({ handler: handler.name, item });
    }
    if (point.kind === "observer") return undefined;
    return point.kind === "transform" ? current.value : items;
  }
}
