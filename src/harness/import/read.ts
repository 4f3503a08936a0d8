// Turns the text of one file into an agent.
import { type Finding, failure, located, RosterError, refuse, warning } from "../../roster/finding.ts";
import { agentInputSchema } from "../../roster/schema/agent.ts";
import { isMap } from "../../roster/schema/walk.ts";
import { checkShape } from "../../roster/shape.ts";
import { firstLineOfProse, hasControlCharacter, isBlank, unixNewlines } from "../../roster/text.ts";
import type { DraftAgent } from "../../roster/types.ts";
import { claudeCodeSettings } from "./claude-code.ts";
import { codexSettings, readToml } from "./codex.ts";
import { fitToProject } from "./defaults.ts";
import { type FrontMatter, readFrontMatter } from "./front-matter.ts";
import { nameInPath, rosterName } from "./names.ts";
import { reviewNative } from "./native.ts";
import { opencodeSettings } from "./opencode.ts";
import { combineLimits, readInstructions } from "./own-output.ts";
import type { Fields, ImportFormat, Reading, Remark, Settings } from "./source.ts";

export interface SourceFile {
  /** As it is shown to the user. */
  file: string;
  /** Absolute. Its folders can say which harness the file is for. */
  path: string;
}

export interface ReadAgent extends SourceFile {
  format: ImportFormat;
  /** Not yet known to be valid or free. */
  name: string;
  agent: DraftAgent;
  warnings: Finding[];
}

/** Thrown for a file that does not claim to be an agent, as against an agent with a fault. */
export class NotAnAgent extends RosterError {}

const settingsOf: Record<ImportFormat, (fields: Fields, reading: Reading) => Settings> = {
  "claude-code": claudeCodeSettings,
  codex: codexSettings,
  opencode: opencodeSettings,
  prompt: () => ({ native: {}, remarks: [] }),
};

function notAnAgent(message: string, file: string): never {
  throw new NotAnAgent([failure("import", message, { file })]);
}

function markdownFormat(fields: Fields, path: string): ImportFormat {
  const hasItsLimits = isMap(fields.tools) || "permission" in fields || "permissions" in fields;
  const hasClaudeLimits = ("tools" in fields && !isMap(fields.tools)) || "disallowedTools" in fields;
  if (hasItsLimits) return "opencode";
  if (hasClaudeLimits) return "claude-code";
  const hasItsMode = ["subagent", "primary", "all"].some((mode) => mode === fields.mode);
  return hasItsMode || /\/\.?opencode\/agents?\//.test(path) ? "opencode" : "claude-code";
}

function parseFile(text: string, { file, path }: SourceFile): FrontMatter & { format: ImportFormat } {
  if (/\.toml$/i.test(path)) {
    const { developer_instructions: body, ...fields } = readToml(text, file);
    if (typeof body !== "string") notAnAgent("a Codex agent needs `developer_instructions`, as text", file);
    return { format: "codex", fields, body, remarks: [] };
  }
  const matter = readFrontMatter(text, file);
  if (matter === undefined) {
    if (readInstructions(text) !== undefined)
      return { format: "prompt", fields: {}, body: text, remarks: [] };
    if (isBlank(text)) notAnAgent("the file is empty", file);
    const message = text.startsWith("# Role\n")
      ? "it has no frontmatter, and is not a PROMPT.md exactly as `roster prompt` prints one"
      : "it has no frontmatter; an agent starts with `---`, its `name` and `description`, and `---`";
    notAnAgent(message, file);
  }
  const format = markdownFormat(matter.fields, path);
  // A slash command has a description too, but no name.
  if (format === "claude-code" && matter.fields.name === undefined && !/\/agents?\//.test(path)) {
    notAnAgent("its frontmatter has no `name`; add one", file);
  }
  return { format, ...matter };
}

function controlRemarks(text: string): Remark[] {
  const lines = hasControlCharacter(text) ? text.split("\n") : [];
  const at = lines.findIndex(hasControlCharacter);
  const code = [...(lines[at] ?? "")].find(hasControlCharacter)?.charCodeAt(0);
  if (code === undefined) return [];
  const name = `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
  return [{ message: `it has the control character ${name}, which is kept as written`, line: at + 1 }];
}

/** Throws a `RosterError` that names the file when it cannot be imported. */
export function readAgent(written: string, source: SourceFile, config: Reading["config"] = {}): ReadAgent {
  const { file, path } = source;
  const text = written.includes("\n") ? unixNewlines(written) : written.replaceAll("\r", "\n");
  const { format, fields, body, remarks } = parseFile(text, source);
  const { name, description, ...others } = fields;
  if (format !== "prompt" && (typeof description !== "string" || isBlank(description))) {
    refuse("import", "the `description` is missing or is not text; say in one line when to use the agent", {
      file,
    });
  }
  if (isBlank(body)) refuse("import", "it has no instructions, so the agent would have no role", { file });

  const { sections, limits: noted } = readInstructions(body) ?? {};
  const settings = settingsOf[format](others, { file, config, noted });
  const { model, effort, mcp, native } = settings;
  const { kept, remarks: cautions } = reviewNative(native, format, file);
  const draft = {
    description: sections && description === firstLineOfProse(sections.role) ? undefined : description,
    account: false,
    // No other harness would know the name of the model.
    harness: model && sections === undefined ? format : undefined,
    model: model ?? undefined,
    effort: typeof effort === "number" ? String(effort) : (effort ?? undefined),
    ...combineLimits(settings, noted ?? {}),
    mcp,
    native: Object.keys(kept).length > 0 ? { [format]: kept } : undefined,
    // Last, so that a long role does not bury the settings.
    ...(sections ?? { role: body }),
  };
  const { value: agent, problems } = checkShape(agentInputSchema, draft, null);
  if (problems.length > 0) throw new RosterError(problems.map((problem) => located(problem, { file })));

  // OpenCode knows an agent by its file's name.
  const declared = typeof name === "string" && format !== "opencode" ? rosterName(name) : "";
  const warnings = [...remarks, ...settings.remarks, ...cautions, ...controlRemarks(text)].map(
    ({ message, line }) => located(warning("import", null, [], message), { file, line, column: line && 1 }),
  );
  return {
    ...source,
    format,
    name: declared || rosterName(nameInPath(path)),
    agent: fitToProject(agent, config),
    warnings,
  };
}
