// Sessions that a script of the user's keeps, wherever it likes. docs/sessions.md has its contract.
import { mkdirSync } from "node:fs";
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { type Asked, ask, succeeded } from "./program.ts";
import { type Attachment, longestPeek, type Observed, type Provider, type Start } from "./provider.ts";

const unknownOperation = 2;

export class Exec implements Provider {
  private readonly script: string;
  private readonly folder: string;

  /** The script runs in `folder`, which is its own to keep things in. */
  constructor(script: string, folder: string) {
    this.script = script;
    this.folder = folder;
  }

  async hasTerminal(): Promise<boolean> {
    return (await this.run(["terminal"])).exitCode === 0;
  }

  async start(name: string, start: Start): Promise<void> {
    const earlier = (await this.list()).find((it) => it.name === name);
    if (earlier?.running) refuse("session", `${quote(name)} is already running`);
    if (earlier !== undefined) await this.stop(name);
    await this.demand(["start", name], JSON.stringify(start));
  }

  async stop(name: string): Promise<void> {
    await this.demand(["stop", name]);
  }

  async list(): Promise<Observed[]> {
    const rows = (await this.demand(["list"])).split("\n").filter(Boolean);
    return rows.map((row) => {
      const [, name, state, code] = /^(\S+) (running|ended)(?: (\d{1,3}))?$/.exec(row) ?? [];
      if (name === undefined) {
        refuse(
          "session",
          `${quote(`${this.script} list`)} printed ${quote(row.slice(0, 100))}, which is not "NAME running" or "NAME ended CODE"`,
        );
      }
      return { name, running: state === "running", exitCode: code === undefined ? null : Number(code) };
    });
  }

  async send(name: string, line: string): Promise<void> {
    await this.demand(["send", name], `${line}\n`);
  }

  async peek(name: string): Promise<string> {
    return (await this.demand(["peek", name])).trimEnd().slice(-longestPeek);
  }

  attach(name: string): Attachment {
    return { command: [this.script, "attach", name], cwd: this.folder };
  }

  private run(args: readonly string[], input?: string): Promise<Asked> {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    return ask(this.script, args, { cwd: this.folder, input });
  }

  private async demand(args: readonly string[], input?: string): Promise<string> {
    const asked = await this.run(args, input);
    const stderr = asked.stderr || (asked.exitCode === unknownOperation ? "it has no such operation" : "");
    return succeeded(quote(`${this.script} ${args[0]}`), { ...asked, stderr });
  }
}
