// npm's `prepare` step. Plain JavaScript, because it may run before anything is installed.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// In a global install from git, npm passes `--global` on to the install that should fetch the build tools.
if (!existsSync("node_modules/tsx")) {
  execSync("npm ci --global=false --prefix=. --include=dev --ignore-scripts --no-audit --no-fund", {
    stdio: "inherit",
  });
}
execSync("npm run build", { stdio: "inherit" });
