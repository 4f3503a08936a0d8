// The provider and the settings of one launch, as the adapters get them.
import type { SecretReference } from "../../roster/schema/secret.ts";
import type { Api, SessionSettings } from "../../roster/schema/session.ts";

/** A provider, narrowed to the API that the harness speaks. */
export interface Route {
  name: string;
  url: string;
  /** The variable that holds the key when the harness starts. */
  variable: string;
  key: SecretReference | undefined;
  model: string | undefined;
  /** Those of the agent and of its subagents. */
  models: string[];
}

export interface Session extends SessionSettings {
  route?: Route | undefined;
  theme?: "dark" | "light" | undefined;
}

export type SessionKey = Exclude<keyof Session, "route">;

/** What a harness can be told at launch. */
export interface SessionSupport {
  api: Api;
  /** It knows no model of a provider that it is given. */
  needsModel?: true;
  keys: readonly SessionKey[];
  /** Keys that are part of a provider's description. */
  withProvider?: readonly SessionKey[];
}
