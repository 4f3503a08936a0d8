const notify = (value: object) => ({ agents: {}, notify: value });

/** In the form of `harnessMistakes`. */
export const notifyMistakes: [object, string?][] = [
  [notify({ command: ["tell", ""], webhook: "https://example.com/hook" })],
  [notify({ webhook: { env: "HOOK" } })],
  [notify({ command: [] }), "error: `notify.command` needs a program"],
  [notify({ command: [" "] }), "error: `notify.command` needs a program"],
  [notify({ webhook: "example.com" }), "error: `notify.webhook` must be an address"],
  [notify({ webhook: {} }), "error: `notify.webhook` needs exactly one"],
];
