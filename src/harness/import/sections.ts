// The inverse of `renderPrompt`.
import { renderPrompt, type Sections } from "../../roster/prompt.ts";
import { withoutFinalNewlines } from "../../roster/text.ts";

const tail =
  /^\n\n# Principles\n(.*?)\n\n# Delegation\n(.*?)\n\n# Context\n- Working directory: (.*?)\n\n# Constraints\n(.*)$/s;

function unindent(item: string): string {
  return item.replaceAll("\n  ", "\n");
}

function items(list: string): string[] {
  return `\n${list}`.split("\n- ").slice(1).map(unindent);
}

function delegate(item: string): [string, string] {
  const at = item.lastIndexOf(": @");
  return [item.slice(0, at), item.slice(at + ": @".length)];
}

/** The five sections, but only if they render as exactly this text: any other text stays whole. */
export function splitPrompt(written: string): Sections | undefined {
  if (!written.startsWith("# Role\n")) return undefined;
  // Items are indented after their first line, so the last such heading is ours, whatever the role holds.
  const roleEnd = written.lastIndexOf("\n\n# Principles\n");
  const text = withoutFinalNewlines(written);
  const [whole, principles = "", delegation = "", directory = "", constraints = ""] =
    tail.exec(text.slice(roleEnd)) ?? [];
  if (whole === undefined) return undefined;
  const sections = {
    role: text.slice("# Role\n".length, roleEnd),
    principles: items(principles),
    delegation: Object.fromEntries(items(delegation).map(delegate)),
    context: { workingDirectory: unindent(directory) },
    constraints: items(constraints),
  };
  return renderPrompt(sections) === `${text}\n` ? sections : undefined;
}
