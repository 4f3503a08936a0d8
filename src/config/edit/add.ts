import { formatJson } from "../../files/json.ts";
import { RosterError } from "../../roster/finding.ts";
import { unreadable } from "../../roster/resolve.ts";
import { agentInputSchema } from "../../roster/schema/agent.ts";
import { valueAt } from "../../roster/schema/walk.ts";
import { renderAgentSource } from "../agent-source.ts";
import { agentsFolder, isCode, sourceFiles } from "../discover.ts";
import { demandData, demandFreeName, expecting, type Proposal, type Workbench } from "./proposal.ts";
import type { AddEdit } from "./types.ts";
import { withValue } from "./whole.ts";

export function proposeAdd({ before, whole, syntaxOf }: Workbench, { name, ...edit }: AddEdit): Proposal {
  const { project, sources } = before;
  if (sources.written.config === unreadable) throw new RosterError(before.findings);
  demandFreeName(before, name);
  const escalation = ["delegation", "escalation"];
  const isNamed = (valueAt(edit.agent, escalation) ?? valueAt(whole.defaults, escalation)) !== undefined;
  const agent = demandData(isNamed ? edit.agent : withValue(edit.agent, escalation, whole.mediator));
  const inOrder = [...Object.keys(agentInputSchema.shape), ...Object.keys(edit.agent)]
    .map((key) => [key, valueAt(agent, [key])])
    .filter(([, value]) => value !== undefined);
  const written = Object.fromEntries(inOrder);
  const objections = expecting(before, withValue(whole, ["agents", name], written));

  if (edit.inline ?? (project.agentFiles.length === 0 && sources.origins.size > 0)) {
    const file = project.configFile;
    const text = syntaxOf(file).set(sources.reader.read(file), file, ["agents", name], written);
    return { overlay: new Map([[file, text]]), objections };
  }
  // A project that is all JSON stays so, and goes on needing no trust.
  const [extension, render] = sourceFiles(project).some(isCode)
    ? ["ts", renderAgentSource]
    : ["json", formatJson];
  return { overlay: new Map([[`${agentsFolder}/${name}.${extension}`, render(written)]]), objections };
}
