import { resolve } from "node:path";
import * as z from "zod";
import { loadCommitted } from "../../config/load.ts";
import { readText } from "../../files/decode.ts";
import { parseJson } from "../../files/json.ts";
import { installedHooks } from "../../hook/register.ts";
import { writeManaged } from "../../project/host.ts";
import { refuse } from "../../roster/finding.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { ownCommand } from "../own-command.ts";

type Arguments = [folder: string, bash: string, jq: string, accounts: string];

export async function run(options: CommonOptions, [folder, bash, jq, file]: Arguments): Promise<ExitCode> {
  const accounts =
    z.record(z.string(), z.string()).safeParse(parseJson(readText(".", file), file)).data ??
    refuse("host", "this must map each account to the name of its agent", { file });
  const loaded = await loadCommitted(options);
  const hooks = installedHooks(loaded, ownCommand(options, loaded.project.root), resolve(file));
  await writeManaged(loaded.roster, { folder: resolve(folder), bash, jq, accounts }, hooks);
  return 0;
}
