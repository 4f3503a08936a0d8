import * as z from "zod";

/** What a field needs beyond its type. Kept apart from zod's metadata, which ends up in the JSON Schema. */
export interface Hints {
  /** A list or a reference that is one value: it replaces the one below, a host replaces it, and absent is not empty. */
  whole?: true;
  /** A map that may also be written as a list of its keys. */
  orListOfKeys?: true;
  /** An object that switches a feature on even when empty, so absent is not empty. */
  switchesOn?: true;
  /** It names commands, endpoints or secrets, so a project that sets it needs trust even in JSON. */
  needsTrust?: true;
}

export const hints = z.registry<Hints>();
