// All the sessions under one folder, whichever provider has them, so that a change of the setting loses none.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../files/system-error.ts";
import { writeAtomically } from "../../files/write.ts";
import { findProgram, isInstalled } from "../../harness/launch/program.ts";
import { Exec } from "./exec.ts";
import { isAlive } from "./processes.ts";
import type { Observed, Provider, Start } from "./provider.ts";
import { Subprocess } from "./subprocess.ts";
import { Tmux } from "./tmux.ts";

/** A script's path is absolute. By default, tmux where it is installed. */
export type ProviderChoice = "tmux" | "subprocess" | { exec: string } | undefined;

const watchMs = { least: 100, most: 5000 };
const pollsScriptsMs = { least: 500, most: 15_000 };

export class Sessions {
  readonly folder: string;
  private readonly builtIn: Record<"tmux" | "subprocess", Provider>;
  private readonly listeners = new Set<(name: string) => void>();
  private known = new Map<string, Observed & { provider: Provider }>();
  private listing: Promise<unknown> = Promise.resolve();
  private nextListing: Promise<Observed[]> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly starts = { begun: 0, ended: 0 };
  private stirredAt = performance.now();

  constructor(folder: string) {
    this.folder = folder;
    this.builtIn = { tmux: new Tmux(folder), subprocess: new Subprocess(join(folder, "subprocess")) };
  }

  /** Refuses one whose program is missing. */
  choose(choice: ProviderChoice): Provider {
    if (choice === undefined) return this.builtIn[isInstalled("tmux", process.env) ? "tmux" : "subprocess"];
    const program = typeof choice === "object" ? choice.exec : choice;
    if (choice !== "subprocess")
      findProgram(program, process.env, [], "install it, or choose another session provider");
    return typeof choice === "object" ? this.exec(program) : this.builtIn[choice];
  }

  async start(choice: ProviderChoice, name: string, start: Start): Promise<void> {
    const provider = this.choose(choice);
    this.starts.begun++;
    try {
      if (typeof choice === "object" && !this.scripts().includes(choice.exec)) {
        // One that cannot list its sessions would leave every agent's unknown.
        await provider.list();
        this.keepScripts([...this.scripts(), choice.exec]);
      }
      await provider.start(name, start);
    } finally {
      this.starts.ended++;
    }
    this.stir();
  }

  /** Callers that wait together share one listing, but never one that began before they asked. */
  list(): Promise<Observed[]> {
    this.nextListing ??= this.listing.then(() => {
      this.nextListing = undefined;
      return this.listAll();
    });
    this.listing = this.nextListing.catch(() => {});
    return this.nextListing;
  }

  async providerOf(name: string): Promise<Provider | undefined> {
    if (!this.known.has(name)) await this.list();
    return this.known.get(name)?.provider;
  }

  async stop(name: string): Promise<void> {
    // One that no provider lists may have been in a tmux server that was killed, and have left processes.
    await ((await this.providerOf(name)) ?? this.builtIn.tmux).stop(name);
    this.known.delete(name);
  }

  /** For when no controller is left to do it. Returns how many were running. */
  async stopAll(): Promise<number> {
    const all = await this.list();
    await Promise.all(all.map(({ name }) => this.stop(name)));
    await this.list();
    return all.filter(({ running }) => running).length;
  }

  /** Hints that a listed session may have ended. Returns the function that unsubscribes. */
  onEnd(listener: (name: string) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Something was asked of a session, which is when it is most likely to end. */
  stir(): void {
    this.stirredAt = performance.now();
    this.watch();
  }

  private exec(script: string): Provider {
    return new Exec(script, join(this.folder, "exec"));
  }

  /** The scripts that may have sessions here. */
  private scripts(): string[] {
    return JSON.parse(unlessMissing(() => readFileSync(join(this.folder, "scripts.json"), "utf8")) ?? "[]");
  }

  private keepScripts(scripts: readonly string[]): void {
    writeAtomically(join(this.folder, "scripts.json"), JSON.stringify([...new Set(scripts)]));
  }

  private async listAll(): Promise<Observed[]> {
    const found: typeof this.known = new Map();
    const hasAny = async (provider: Provider): Promise<boolean> => {
      const all = await provider.list();
      for (const observed of all) found.set(observed.name, { ...observed, provider });
      return all.length > 0;
    };
    const startsBefore = this.starts.ended;
    for (const provider of Object.values(this.builtIn)) await hasAny(provider);
    for (const script of this.scripts()) {
      // Forgotten, so that it can be deleted, unless a start may have crossed this listing.
      const isDone = !(await hasAny(this.exec(script))) && this.starts.begun === startsBefore;
      if (isDone) this.keepScripts(this.scripts().filter((it) => it !== script));
    }
    const ended = [...this.known.values()].filter(
      ({ name, running }) => running && !found.get(name)?.running,
    );
    this.known = found;
    for (const { name } of ended) for (const listener of this.listeners) listener(name);
    this.watch();
    return [...found.values()].map(({ name, running, exitCode }) => ({ name, running, exitCode }));
  }

  /** Asks the providers only once a process is gone, and looks less often the longer all has been quiet. */
  private watch(): void {
    clearTimeout(this.timer);
    const running = [...this.known.values()].filter((it) => it.running);
    if (running.length === 0 || this.listeners.size === 0) return;
    const { least, most } = running.every(({ pid }) => pid !== undefined) ? watchMs : pollsScriptsMs;
    const check = async (): Promise<void> => {
      if (this.listeners.size === 0) return;
      if (running.some(({ pid }) => pid === undefined || !isAlive(pid))) await this.list();
    };
    const wait = Math.min(most, Math.max(least, (performance.now() - this.stirredAt) / 5));
    this.timer = setTimeout(
      () =>
        check()
          .catch(() => {})
          .then(() => this.watch()),
      wait,
    ).unref();
  }
}
