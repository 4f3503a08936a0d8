// A hook starts on every tool call, so one with no handler should cost little more than Node itself.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { compare, emptyNode, type Figure, folderWith, repository, roster, timeOnce } from "../measure.ts";

export default function hook(scratch: string): Figure[] {
  const cwd = folderWith(scratch, {});
  cpSync(join(repository, "examples/programmable"), cwd, { recursive: true });
  const home = folderWith(scratch, {});
  const env = { XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, XDG_STATE_HOME: home };
  const agent = `export default { role: "Builds things.", principles: ["Be exact."], delegation: { escalation: "owner" },
    context: { workingDirectory: "~" }, constraints: ["Stay in scope."] };`;
  const plain = folderWith(scratch, {
    "roster.config.ts": 'export default { mediator: "owner", detectors: { repeatedCall: false } };',
    ...Object.fromEntries(Array.from({ length: 10 }, (_, at) => [`agents/a${at}.ts`, agent])),
  });

  const input = JSON.stringify({ session_id: "s", tool_name: "Bash", tool_input: { command: "ls" } });
  const figure = (what: string, folder: string, event: string, target?: number): Figure => {
    timeOnce(roster(["trust"], { cwd: folder, env }));
    const call = roster(["hook", event], { cwd: folder, env, input });
    // The first call fills the cache.
    timeOnce(call);
    return { what, baseline: "an empty Node start", target, ...compare(call, emptyNode, 31) };
  };
  return [
    figure("A hook with no handler", plain, "PreToolUse", 2),
    figure("A hook that feeds the built-in detectors", plain, "PostToolUse", 2),
    figure("A hook with a guard, in a config that imports zod", cwd, "PreToolUse"),
  ];
}
