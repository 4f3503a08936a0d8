// Asks the person at the client, by MCP's elicitation. The model sees neither the question nor the answer.
import { maskSecrets } from "../../roster/secret-text.ts";
import type { Call } from "../server.ts";

const patienceMs = 10 * 60_000;

export type Answer = "approved" | "declined" | "unanswered";

/** Spells out what could move the cursor or reorder the text, and so hide part of what is approved. */
function visible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (it) => `\\u{${it.codePointAt(0)?.toString(16)}}`);
}

export async function askPerson({ server, signal }: Call, question: string): Promise<Answer> {
  // A client that accepts empty forms by itself must not approve, so the form has a field.
  const properties = { approve: { type: "boolean", title: "Allow this call" } } as const;
  try {
    const { action, content } = await server.elicitInput(
      {
        message: visible(maskSecrets(question)),
        requestedSchema: { type: "object", properties, required: ["approve"] },
      },
      { signal, timeout: patienceMs },
    );
    if (action === "cancel") return "unanswered";
    return action === "accept" && content?.approve === true ? "approved" : "declined";
  } catch {
    // The client cannot ask, has gone, or gave no answer in time.
    return "unanswered";
  }
}
