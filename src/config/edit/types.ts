import type { Finding, Path } from "../../roster/finding.ts";
import type { DraftAgent } from "../../roster/types.ts";

export interface AddEdit {
  action: "add";
  name: string;
  agent: DraftAgent;
  /** Put it under `agents` in the config. By default, only where every agent is there. */
  inline?: boolean | undefined;
}

export interface RenameEdit {
  action: "rename";
  from: string;
  to: string;
  /** Let the Unix account follow the new name, which on a host makes a new account with an empty home. */
  newAccount?: boolean | undefined;
}

export interface RemoveEdit {
  action: "remove";
  name: string;
}

interface AtPath {
  /** From the effective roster, as in `["agents", "dev", "role"]`. A text may start at an agent: `dev.role`. */
  path: Path | string;
  /** Edit the user's config rather than the project. */
  user?: boolean | undefined;
}

export type SetEdit = AtPath & {
  action: "set";
  /** Add the value to the end of the list at `path`. */
  append?: boolean | undefined;
} & (
    | { value: unknown }
    | { /** As typed: text where the schema wants text, otherwise JSON. */ text: string }
  );

export interface UnsetEdit extends AtPath {
  action: "unset";
}

export type Edit = AddEdit | RenameEdit | RemoveEdit | SetEdit | UnsetEdit;

export interface FileChange {
  /** Relative to the plan's root. */
  path: string;
  /** Null for a new file. */
  before: string | null;
  /** Null for a file that is deleted. */
  after: string | null;
}

/** Plain data, to be shown to whoever approves it. */
export interface EditPlan {
  scope: "project" | "user";
  root: string;
  /** Empty when the config says this already. */
  changes: FileChange[];
  /** The changes as a unified diff. */
  diff: string;
  /** What approving means, such as that a file will run as code. */
  notices: string[];
  /** What `roster check` will say afterwards. */
  findings: Finding[];
  /** A digest of the files that the plan was made from. */
  basis: string;
  /** Names exactly these changes to exactly those files. Approval is of this hash. */
  hash: string;
}
