// The tier's own support, on clients with no roster.
import { existsSync } from "node:fs";
import { expect, it } from "vitest";
import { call, describeClients, dummyKey, repeat, sandbox, shell, spawn } from "./support/index.ts";

describeClients("the sandbox", () => {
  it("has loopback only, none of this environment, and an /etc and an account of its own", async () => {
    const box = await sandbox({ etc: { "roster-probe/file": "private" }, user: "dev" });
    const probe = 'ls /proc/sys/net/ipv4/conf; id -un; cat /etc/roster-probe/file; echo " $VITEST."';
    const { stdout } = await box.run(["sh", "-c", probe]);
    expect(stdout.split("\n").slice(-2)).toEqual(["dev", "private ."]);
    expect((await box.run(["ip", "-brief", "link", "show", "up"])).stdout).toMatch(/^lo .*$/);
    expect(existsSync("/etc/roster-probe")).toBe(false);
  });

  it.each(["claude-code", "codex", "opencode", "pi"] as const)("scripts tool calls in %s", async (client) => {
    const box = await sandbox();
    const run = await box.ask(client, "TOP", {
      script: { TOP: [...repeat(2, shell("echo hello")), "Goodbye."] },
    });
    expect(run.results("TOP")).toEqual([expect.stringContaining("hello"), expect.stringContaining("hello")]);
    expect(run.stdout).toContain("Goodbye.");
    expect(JSON.stringify(run.requests[0]?.headers)).toContain(dummyKey);
  });

  it.each([
    ["claude-code", "general-purpose"],
    ["codex", "worker"],
    ["opencode", "general"],
  ] as const)("scripts a subagent in %s", async (client, type) => {
    const box = await sandbox();
    const script = { TOP: [spawn(type, "CHILD")], CHILD: [shell("echo hello")] };
    const run = await box.ask(client, "TOP", { script });
    expect(run.results("CHILD")).toEqual([expect.stringContaining("hello")]);
  });

  it("has an MCP server that records its environment", async () => {
    const box = await sandbox();
    const server = box.mcpServer();
    box.write({ "mcp.json": { mcpServers: { recorder: { ...server.config, env: { TOKEN: "hunter2" } } } } });
    const args = ["--mcp-config", "mcp.json", "--allowedTools", "mcp__recorder__ping"];
    const run = await box.ask("claude-code", "TOP", { args, script: { TOP: [call(/ping$/)] } });
    expect(run.results("TOP")).toEqual([expect.stringContaining("pong")]);
    expect(server.environment()).toMatchObject({ TOKEN: "hunter2" });
  });
});
