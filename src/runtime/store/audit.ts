// The best-effort tier of the log. Nobody waits for it, and what it cannot keep up with is counted and dropped.
import { auditFamily, type EventDraft } from "./events.ts";
import type { Store } from "./store.ts";

const capacity = 1000;
const flushAfterMs = 200;

export class AuditQueue {
  private readonly store: Store;
  private readonly actor: string;
  private waiting: EventDraft[] = [];
  private dropped = 0;
  private timer: NodeJS.Timeout | undefined;

  /** `actor` reports the drops. */
  constructor(store: Store, actor: string) {
    this.store = store;
    this.actor = actor;
  }

  /** The event's type is put in the `audit.` family, so it can never pass for one of the critical tier. */
  add(event: EventDraft): void {
    if (this.waiting.length < capacity) this.waiting.push({ ...event, type: auditFamily + event.type });
    else this.dropped++;
    this.timer ??= setTimeout(() => this.flush(), flushAfterMs);
  }

  async flush(): Promise<void> {
    clearTimeout(this.timer);
    const { waiting, dropped, actor } = this;
    if (waiting.length === 0) return;
    [this.waiting, this.dropped] = [[], 0];
    const report =
      dropped === 0 ? [] : [{ type: `${auditFamily}dropped`, actor, payload: { count: dropped } }];
    try {
      await this.store.write(
        async ({ record }) => {
          for (const event of [...waiting, ...report]) record(event);
        },
        { concurrent: true },
      );
    } catch {
      this.dropped += dropped + waiting.length;
    }
    // Only now, so that a slow store has one flush waiting at most.
    this.timer = this.waiting.length > 0 ? setTimeout(() => this.flush(), flushAfterMs) : undefined;
  }
}
