import { type EditOptions, runEdit } from "../approve.ts";
import { note } from "../terminal.ts";

interface Options extends EditOptions {
  unset?: boolean;
  append?: boolean;
  user?: boolean;
}

export async function run(options: Options, [path, text]: [string, string?]): Promise<number> {
  const { unset = false, append, user } = options;
  if (unset !== (text === undefined)) {
    note("error: give either a value or --unset");
    return 2;
  }
  return runEdit(
    text === undefined ? { action: "unset", path, user } : { action: "set", path, text, append, user },
    options,
  );
}
