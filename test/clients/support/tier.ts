import { execa } from "execa";
import { describe } from "vitest";
import { lastLine, repository } from "../../support/tiers.ts";

export const isRoot = process.getuid?.() === 0;

/** The namespaces of a sandbox. Anyone but root needs a user namespace to make the others. */
export const unshareFlags = [
  ...(isRoot ? [] : ["--map-root-user"]),
  ...["--net", "--mount", "--pid", "--fork", "--mount-proc"],
];

async function findSkipReason(): Promise<string | undefined> {
  if (process.platform !== "linux") return "it needs Linux";
  const run = execa({ reject: false, cwd: repository });
  const probe = await run`unshare ${unshareFlags} ip link set lo up`;
  if (probe.failed) return `it needs iproute2 and network namespaces (${lastLine(probe)})`;
  const install = await run`bash scripts/install-clients.sh`;
  return install.failed ? `the clients could not be installed (${lastLine(install)})` : undefined;
}

const skipReason = await findSkipReason();

/** `describe` for tests that run a real client. */
export function describeClients(title: string, body: () => void): void {
  if (skipReason) {
    console.warn(`Skipping "${title}": ${skipReason}`);
    describe.skip(`${title} (skipped: ${skipReason})`, body);
  } else {
    describe(title, body);
  }
}
