import { readText } from "../files/decode.ts";
import { failure, RosterError } from "../roster/finding.ts";

/** Files as an edit would leave them, by relative path: the new text, or null for one that it deletes. */
export type Overlay = ReadonlyMap<string, string | null>;

/** Keeps a user's mistake as a value, so that it hides no other. */
export function caught(thrown: unknown): RosterError {
  if (thrown instanceof RosterError) return thrown;
  throw thrown;
}

/** Reads each file from disk once, so the text that is hashed is the text that runs and that is edited. */
export class Reader {
  readonly root: string;
  readonly overlay: Overlay;
  /** Everything that was asked of this reader. */
  readonly seen = new Map<string, string | RosterError>();
  private readonly disk: Map<string, string | RosterError>;

  constructor(root: string, overlay: Overlay = new Map(), disk = new Map<string, string | RosterError>()) {
    [this.root, this.overlay, this.disk] = [root, overlay, disk];
  }

  /** The same files, seen through an overlay. */
  through(overlay: Overlay): Reader {
    return new Reader(this.root, overlay, this.disk);
  }

  tryRead(file: string): string | RosterError {
    const laid = this.overlay.get(file);
    const gone = "this file would be gone, but it is still imported";
    const text =
      laid === null ? new RosterError([failure("load", gone, { file })]) : (laid ?? this.onDisk(file));
    this.seen.set(file, text);
    return text;
  }

  read(file: string): string {
    const text = this.tryRead(file);
    if (text instanceof RosterError) throw text;
    return text;
  }

  private onDisk(file: string): string | RosterError {
    let text = this.disk.get(file);
    try {
      text ??= readText(this.root, file);
    } catch (thrown) {
      text = caught(thrown);
    }
    this.disk.set(file, text);
    return text;
  }
}
