import { splitAssignment } from "../../config/assignment.ts";
import { type EditOptions, runEdit } from "../approve.ts";
import type { ExitCode } from "../command.ts";

interface Options extends EditOptions {
  role?: string;
  principle?: string[];
  delegate?: string[];
  escalation?: string;
  workingDirectory?: string;
  constraint?: string[];
  description?: string;
  inline?: boolean;
}

export function run(options: Options, [name]: [string]): Promise<ExitCode> {
  const {
    role,
    principle,
    delegate = [],
    escalation,
    workingDirectory,
    constraint,
    description,
    inline,
  } = options;
  const targets = delegate.map((assignment) => splitAssignment(assignment, "--delegate"));
  if (escalation !== undefined) targets.push(["escalation", escalation]);
  const agent = {
    role,
    principles: principle,
    delegation: targets.length > 0 ? Object.fromEntries(targets) : undefined,
    context: workingDirectory === undefined ? undefined : { workingDirectory },
    constraints: constraint,
    description,
  };
  return runEdit({ action: "add", name, agent, inline }, options);
}
