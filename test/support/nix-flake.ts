import { cpSync, existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { execa } from "execa";
import { temporaryFolder } from "./cli.ts";
import { nix, repository, standIn, withStandIn } from "./nix.ts";

/** Nix's name for this machine. */
export const system = `${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux`;

/** A copy of this repository as a new clone would have it, but with uncommitted changes. */
export function copyRepository(): string {
  const ignored = /^(\.git|\.tools|dist|\.dist-.*|node_modules|result(-.*)?|.*\.(qcow2|tgz))$/;
  const copy = temporaryFolder();
  cpSync(repository, copy, { recursive: true, filter: (path) => !ignored.test(relative(repository, path)) });
  return copy;
}

/** A folder of links, by name, under .tools/. */
function linkFolder(name: string, links: [name: string, target: string][]): string {
  const folder = join(repository, ".tools/sandbox", name);
  mkdirSync(folder, { recursive: true });
  for (const [link, target] of links) {
    try {
      symlinkSync(target, join(folder, link));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
  }
  return folder;
}

/**
 * Arguments for Nix's real sandbox, opened just enough to run the machine's programs. A build in it has no
 * network, home folder, git identity, /bin/bash or /usr/bin/env.
 *
 * List only folders here, and not /etc. To mount a file, Nix first writes an empty one in its place: inside a
 * mounted folder, that empties the machine's own file. It mounts files of its own under /etc.
 */
function sandboxArguments(): string[] {
  const programs = readdirSync("/usr/bin").filter((name) => name !== "env");
  const usrBin = linkFolder(
    "usr-bin",
    programs.map((name) => [name, `/usr/machine-bin/${name}`]),
  );
  const bin = linkFolder("bin", [["sh", "/usr/bin/bash"]]);

  const nodePrefix = dirname(dirname(realpathSync(process.execPath)));
  const unpackedNix = join(realpathSync(join(repository, ".tools")), "nix");
  const shared = ["/usr/lib", "/usr/lib64", "/usr/share", "/lib", "/lib64", unpackedNix];
  if (nodePrefix !== "/usr" && nodePrefix !== "/") shared.push(nodePrefix);

  const paths = [
    `/bin=${bin}`,
    `/usr/bin=${usrBin}`,
    "/usr/machine-bin=/usr/bin",
    ...shared.filter(existsSync),
  ];
  return ["--sandbox", "--no-sandbox-fallback", "--option", "sandbox-paths", paths.join(" ")];
}

/** Builds commands with the stand-in in that sandbox. It builds every time, since Nix would reuse an old result. */
export function buildInSandbox(commands: string) {
  const expression = `let pkgs = import ${standIn} { }; in pkgs.runCommand "sandbox-probe" {
    time = builtins.currentTime;
    nativeBuildInputs = [ pkgs.git pkgs.nix pkgs.nodejs_24 ];
  } ''${commands}\ntouch $out''`;
  return nix(["build", "--no-link", "--impure", "--expr", expression, ...sandboxArguments()], {
    reject: false,
  });
}

async function trySandbox(): Promise<boolean> {
  // These packages copy files that the sandbox hides, so they have to be built outside.
  await nix(["build", "--no-link", `path:${standIn}#coreutils`, `path:${standIn}#nodejs_24`]);
  return !(await buildInSandbox("git --version; nix --version; npm --version")).failed;
}

let probe: Promise<boolean> | undefined;

/** False without the right to make namespaces, or where a program lives somewhere that the sandbox hides. */
export function canSandbox(): Promise<boolean> {
  probe ??= trySandbox();
  return probe;
}

let registry: string | undefined;

/** Runs a flake command in a folder, with only nixpkgs overridden, and in the sandbox where that is possible. */
export async function flake(folder: string, args: string[]) {
  // A build cannot read ~/.npmrc.
  registry ??= (await execa`npm config get registry`).stdout;
  return nix([...args, ...withStandIn, ...((await canSandbox()) ? sandboxArguments() : [])], {
    cwd: folder,
    env: { npm_config_registry: registry },
    reject: false,
  });
}

/** Runs `nix flake check`. Every build's log is in stderr. */
export function flakeCheck(folder: string) {
  return flake(folder, ["flake", "check", "--print-build-logs"]);
}
