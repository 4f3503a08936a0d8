import { execa } from "execa";
import { modulesSkipReason } from "../../support/nix.ts";
import { describeUnless } from "../../support/skip.ts";
import { lastLine, repository } from "../../support/tiers.ts";

/** Each program that this machine needs, and its Debian package. */
const PROGRAMS = {
  mmdebstrap: "mmdebstrap",
  "systemd-nspawn": "systemd-container",
  "ssh-keygen": "openssh-client",
  nsenter: "util-linux",
};

async function findSkipReason(): Promise<string | undefined> {
  if (process.platform !== "linux" || process.getuid?.() !== 0) return "it needs root on Linux";
  if (modulesSkipReason) return modulesSkipReason;

  const run = execa({ reject: false });
  for (const [program, source] of Object.entries(PROGRAMS)) {
    if ((await run`sh -c ${`command -v ${program}`}`).failed)
      return `${program} is missing; install ${source}`;
  }
  const probe = await run`unshare --mount --net --pid --fork mount -t cgroup2 none /sys/fs/cgroup`;
  return probe.failed ? `this machine allows no container (${lastLine(probe)})` : undefined;
}

/** `describe` for tests that boot a container. */
export const describeHost = describeUnless(await findSkipReason(), { warn: true });

/** The Debian tree that every container is a copy of. The first call builds it. */
export async function hostImage(): Promise<string> {
  return (await execa({ cwd: repository })`sh scripts/host-image.sh`).stdout;
}
