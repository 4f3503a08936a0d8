// The names of one life of a session. Pure.

export interface Life {
  agent: string;
  /** Its place in the agent's pool, from 1. */
  slot: number;
  /** Rises with each start of any session of the team. */
  life: number;
}

/** What a person calls it: `dev`, then `dev-2`. */
export function slotName({ agent, slot }: Pick<Life, "agent" | "slot">): string {
  return slot === 1 ? agent : `${agent}-${slot}`;
}

/** What its claims are bound to: `dev-2#7`. */
export function sessionId(life: Life): string {
  return `${slotName(life)}#${life.life}`;
}

/** What a provider calls it, which is all that adoption has to go by. tmux would change a dot. */
export function providerName({ agent, slot, life }: Life): string {
  return `${agent.replaceAll(".", "+")}_${slot}_${life}`;
}

export function lifeNamed(name: string): Life | undefined {
  const [, agent, slot, life] =
    /^([a-z0-9][a-z0-9+_-]{0,63})_([1-9]\d{0,2})_([1-9]\d{0,11})$/.exec(name) ?? [];
  return agent === undefined
    ? undefined
    : { agent: agent.replaceAll("+", "."), slot: Number(slot), life: Number(life) };
}
