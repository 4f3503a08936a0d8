import { type Chart, caption } from "./chart.ts";

/** Mermaid reads Markdown and HTML inside quotes, so all but plain characters become entity codes. */
function label(text: string): string {
  return text.replace(/[^\p{L}\p{N} ,.-]/gu, (character) => `#${character.codePointAt(0)};`);
}

export function renderMermaid({ nodes, edges }: Chart): string {
  // Numbered, because a name such as `end` is a keyword.
  const ids = new Map(nodes.map(({ name }, at) => [name, `n${at}`]));
  const boxes = nodes.map((node) => {
    const text = `"${label(node.name)}<br/>${label(caption(node, 40))}"`;
    return `  ${ids.get(node.name)}${node.kind === "human" ? `([${text}])` : `[${text}]`}`;
  });
  const arrows = edges.map(
    ({ from, to, key, escalation }) =>
      `  ${ids.get(from)} ${escalation ? "==>" : "-.->"}|"${label(key)}"| ${ids.get(to)}`,
  );
  return `${["flowchart BT", ...boxes, ...arrows].join("\n")}\n`;
}
