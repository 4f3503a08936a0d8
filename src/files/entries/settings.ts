import { formatPath, type Path, refuse } from "../../roster/finding.ts";
import { isMap, valueAt } from "../../roster/schema/walk.ts";
import { quote, sortedEntries } from "../../roster/text.ts";
import { hashOf } from "../manifest.ts";
import type { Editor } from "./editor.ts";

/** The same for equal values, whatever the order of their keys: a harness may rewrite the file. */
export function fingerprint(value: unknown): string {
  const canonical = (_: string, part: unknown): unknown => {
    if (typeof part === "bigint") return String(part);
    return isMap(part) ? Object.fromEntries(sortedEntries(part)) : part;
  };
  return hashOf(JSON.stringify(value, canonical) ?? "");
}

function isEmpty(value: unknown): boolean {
  return (Array.isArray(value) || isMap(value)) && Object.keys(value).length === 0;
}

/** A settings file under edit. Each edit is read back, so a layout that the editor gets wrong is refused, not saved. */
export class Settings {
  text: string;
  private value: unknown;
  private readonly file: string;
  private readonly editor: Editor;

  constructor(text: string, file: string, editor: Editor) {
    [this.text, this.file, this.editor] = [text, file, editor];
    this.value = editor.parse(text, file);
  }

  get(path: Path): unknown {
    return valueAt(this.value, path);
  }

  list(path: Path): unknown[] {
    const found = this.get(path) ?? [];
    return Array.isArray(found) ? found : this.refuse(path, "must be a list");
  }

  set(path: Path, value: unknown): void {
    for (const [depth, key] of path.entries()) {
      const parent = this.get(path.slice(0, depth)) ?? {};
      if (typeof key === "string" && !isMap(parent)) this.refuse(path.slice(0, depth), "must be a map");
    }
    this.edit(path, () => this.editor.set(this.text, path, value));
    if (fingerprint(this.get(path)) !== fingerprint(value)) this.refuseLayout(path);
  }

  /** Also removes the maps and lists that this leaves empty. */
  remove(path: Path): void {
    const parent = path.slice(0, -1);
    const size = (): number => Object.keys(this.get(parent) ?? {}).length;
    const before = size();
    this.edit(path, () => this.editor.remove(this.text, path));
    if (size() !== before - 1) this.refuseLayout(path);
    if (parent.length > 0 && isEmpty(this.get(parent))) this.remove(parent);
  }

  private edit(path: Path, change: () => string): void {
    try {
      this.text = change();
      this.value = this.editor.parse(this.text, this.file);
    } catch {
      this.refuseLayout(path);
    }
  }

  private refuseLayout(path: Path): never {
    return this.refuse(
      path,
      "is laid out in a way that roster cannot edit safely; write it as a plain table or map",
    );
  }

  private refuse(path: Path, fault: string): never {
    return refuse("ownership", `${path.length > 0 ? quote(formatPath(path)) : "the file"} ${fault}`, {
      file: this.file,
    });
  }
}
