// `roster gen` on a real small disk, which is mounted in a namespace of the test's own.
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { cliPath, project, readTree, writeFiles } from "../support/cli.ts";
import { agent, agentSource, configSource } from "../support/rosters.ts";
import { describeHost } from "./support/tier.ts";

const roster = (role: string) => ({
  "roster.config.ts": configSource({ mediator: "owner", harnesses: ["claude-code"] }),
  "agents/dev.ts": agentSource(agent({ role: role.repeat(2000) })),
});

async function onSmallDisk() {
  const { root, env } = project();
  const mount = 'mount -t tmpfs -o size=4m none "$0" && echo mounted && exec cat';
  const holder = execa("unshare", ["--mount", "--propagation", "private", "sh", "-c", mount, root]);
  onTestFinished(async () => {
    holder.stdin.end();
    await holder;
  });
  await Promise.race([once(holder.stdout, "data"), holder]);
  const inside = (...command: string[]) =>
    execa("nsenter", ["--target", String(holder.pid), "--mount", "--", ...command], { env, reject: false });
  const gen = (...wrapper: string[]) =>
    inside(...wrapper, process.execPath, cliPath, "gen", "--trust", "-C", root);
  const seen = `/proc/${holder.pid}/root${root}`;

  const outputsOf = async (role: string) => {
    writeFiles(seen, roster(role));
    expect(await gen()).toMatchObject({ exitCode: 0 });
    return readTree(seen);
  };
  const [after, before] = [await outputsOf("New. "), await outputsOf("Old. ")];
  writeFiles(seen, roster("New. "));

  const expectRefusal = ({ exitCode, stderr }, cause: string) => {
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(cause)]);
    expect(stderr).not.toMatch(/^\s+at /m);
    const left = readTree(seen);
    for (const path of Object.keys(after)) expect([before[path], after[path]], path).toContain(left[path]);
  };
  const expectRecovery = async () => {
    expect(await gen()).toMatchObject({ exitCode: 0 });
    expect(readTree(seen)).toEqual(after);
  };
  return { root, seen, inside, gen, expectRefusal, expectRecovery };
}

describeHost("gen leaves whole files, names the cause, and finishes next time", () => {
  test("on a disk that fills at any point", async () => {
    const { root, seen, inside, gen, expectRefusal, expectRecovery } = await onSmallDisk();
    await inside("cp", "/dev/zero", join(root, "ballast"));
    const refused = new Set();
    for (let result = await gen(); result.failed; result = await gen()) {
      expectRefusal(result, "no space left on device");
      refused.add(result.stderr.split(":")[0]);
      await inside("truncate", "--size", "-4096", join(root, "ballast"));
    }
    expect(refused.size).toBeGreaterThan(1);
    rmSync(join(seen, "ballast"));
    await expectRecovery();
  });

  test("on a disk that is read-only", async () => {
    const { root, inside, gen, expectRefusal, expectRecovery } = await onSmallDisk();
    await inside("mount", "-o", "remount,ro", root);
    expectRefusal(await gen(), "read-only file system");
    await inside("mount", "-o", "remount,rw", root);
    await expectRecovery();
  });

  test.each(["modules/generated", ".roster"])("when %s may not be written to", async (folder) => {
    const { root, inside, gen, expectRefusal, expectRecovery } = await onSmallDisk();
    await inside("chmod", "a-w", join(root, folder));
    // Without this capability, root is bound by a folder's mode like anyone.
    expectRefusal(
      await gen("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"),
      "permission denied",
    );
    await inside("chmod", "u+w", join(root, folder));
    await expectRecovery();
  });
});
