export const graphFormats = ["tree", "mermaid", "dot", "svg"] as const;

export type GraphFormat = (typeof graphFormats)[number];
