// Recognises tokens and private keys. Twin of modules/lib/secret-text.nix.
// Every repetition in the shared patterns is bounded, which keeps Nix's stack shallow and the time linear.
import formats from "../../modules/lib/secret-formats.json" with { type: "json" };

const all = [formats.privateKey, ...formats.tokens];
const anySecret = new RegExp(all.map(({ pattern }) => pattern).join("|"));
// Far faster than the patterns, and nearly every text stops here.
const anyClue = new RegExp(all.flatMap(({ clues }) => clues).join("|"));
const anyToken = new RegExp(formats.tokens.map(({ pattern }) => pattern).join("|"), "g");
const privateKey = new RegExp(formats.privateKey.pattern);
const placeholder = new RegExp(formats.placeholder);

const encoded = /[A-Za-z0-9+/=]{20,}|(?<=^[ \t]{0,80})[A-Za-z0-9+/=]+$/gm;

export const hidden = "[secret]";

/** What kind of complete secret a text holds, such as "a GitHub token". A placeholder is none. */
export function secretIn(text: string): string | undefined {
  if (!anyClue.test(text) || !anySecret.test(text)) return undefined;
  return all.find(({ pattern }) =>
    text.match(new RegExp(pattern, "g"))?.some((found) => !placeholder.test(found)),
  )?.what;
}

/** Hides each token, and everything from the start of a private key. */
export function redact(text: string): string {
  if (!anySecret.test(text)) return text;
  const keyAt = text.search(privateKey);
  return (keyAt < 0 ? text : text.slice(0, keyAt) + hidden).replace(anyToken, hidden);
}

/** For a text that someone must review: it hides a private key's encoded lines, and no prose around them. */
export function maskSecrets(text: string): string {
  if (!anySecret.test(text)) return text;
  const withoutTokens = text.replace(anyToken, hidden);
  return privateKey.test(text) ? withoutTokens.replace(encoded, hidden) : withoutTokens;
}
