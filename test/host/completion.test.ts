// Needs no container. It is in this tier because the first two may not skip, and a machine may lack these shells.
import { delimiter } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { project, rosterOnPath } from "../support/cli.ts";
import { agent, jsonProject } from "../support/rosters.ts";

/** An interactive shell on a terminal of zsh's making gets each line and a Tab, and its `roster` then notes the result. */
const atTerminal = (start: string, setup: string) => `zmodload zsh/zpty
zpty shell ${start}
zpty -w shell '${setup}; show() { printf "%s\\n" "\${@: -1}" >> typed; }; echo set$((1 + 1))'
zpty -r shell seen '*set2*'
for line; do
  zpty -w shell "$line"$'\\t\\C-a''show '$'\\C-e''; echo done$((1 + 1))'
  zpty -r shell seen '*done2*'
done
zpty -d shell
cat typed`;

describe("completion in the real shell", () => {
  const lines = {
    "roster gra": "graph",
    "roster graph --format=s": "--format=svg",
    "roster -C sub\\ team prompt q": "qa",
    "roster import not": "notes.md",
  };
  const shells = {
    bash: ["zsh", "-fc", atTerminal("bash --norc -i", "source <(roster completion bash)"), "-"],
    zsh: [
      "zsh",
      "-fc",
      atTerminal("zsh -fi", "bindkey -e; autoload compinit; compinit -Du; source <(roster completion zsh)"),
      "-",
    ],
    fish: [
      "fish",
      "--no-config",
      "-c",
      "roster completion fish | source; for line in $argv; complete -C $line | cut -f1; end",
    ],
  };

  test.for(Object.entries(shells))("%s", async ([shell, [program, ...args]], { skip }) => {
    for (const needed of [shell, program])
      skip((await execa(needed, ["--version"], { reject: false })).failed, `${needed} is not installed`);
    const { root, env } = project({
      "sub team/roster.config.json": jsonProject({ qa: agent() })["roster.config.json"],
      "notes.md": "",
    });
    const { stdout } = await execa(program, [...args, ...Object.keys(lines)], {
      cwd: root,
      env: { ...env, TERM: "vt100", PATH: rosterOnPath() + delimiter + process.env.PATH },
      stdin: "ignore",
      timeout: 60_000,
    });
    expect(stdout.split("\n")).toEqual(Object.values(lines));
  });
});
