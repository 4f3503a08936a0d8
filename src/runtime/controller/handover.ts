// The sockets that systemd made, as sd_listen_fds(3) describes. Node marks inherited descriptors close-on-exec as it starts.
import { closeSync, readFileSync } from "node:fs";
import * as z from "zod";
import { attempt } from "../../files/system-error.ts";
import { quote } from "../../roster/text.ts";
import { hostSocketsFile } from "../protocol/places.ts";
import type { Owner } from "./request.ts";

export type HandedDoor = Owner & { fd: number };

export interface Handover {
  doors: HandedDoor[];
  /** The agents whose runners systemd keeps. */
  withRunners: string[];
}

const firstDescriptor = 3;

const owners = z.array(
  z.object({
    account: z.string(),
    member: z.string().exactOptional(),
    operator: z.boolean(),
    runner: z.boolean(),
  }),
);

/** Each is named after its account, and the deployed project says who that is. No child hears of them. */
export function takeHandover(root: string, log: (text: string) => void): Handover {
  const { LISTEN_FDS, LISTEN_FDNAMES = "" } = process.env;
  for (const name of ["LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES"]) delete process.env[name];
  const file = hostSocketsFile(root);
  const known = owners.parse(JSON.parse(attempt("read", file, () => readFileSync(file, "utf8"))));
  const accounts = LISTEN_FDNAMES.split(":").slice(0, Number(LISTEN_FDS ?? 0));
  const doors = accounts.flatMap((account, index) => {
    const fd = firstDescriptor + index;
    const owner = known.find((it) => it.account === account);
    if (owner !== undefined) return [{ ...owner, fd }];
    log(`the socket of ${quote(account)} is not served, as that is the account of no agent or operator`);
    closeSync(fd);
    return [];
  });
  return { doors, withRunners: known.flatMap(({ member, runner }) => (runner && member ? [member] : [])) };
}
