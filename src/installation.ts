import { join } from "node:path";
import { fileURLToPath } from "node:url";

// This file and every chunk of the bundle sit one folder below the package's root.
const packageRoot = fileURLToPath(new URL("..", import.meta.url));

export const isPackaged: boolean = true;

/** The path of a file that ships with the running package. */
export function installedPath(...parts: string[]): string {
  return join(packageRoot, ...parts);
}
