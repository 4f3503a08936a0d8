// Looks at files on a host, where the doctor is often root and the files are an agent's to replace.
import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { errorCode, systemCause } from "../files/system-error.ts";
import { error, warning } from "../roster/finding.ts";
import { type Diagnosis, diagnosis } from "./check.ts";

const largestFile = 64_000_000;

/** Linux's flag for holding on to a file without opening it. Node has no name for it. */
const O_PATH = 0o10000000;

/** Undefined for what is not an ordinary file. A link may lead to a device that acts when opened, as a watchdog does. */
export function readOrdinaryFile(path: string): Buffer | undefined {
  const isLinux = process.platform === "linux";
  const descriptor = openSync(path, isLinux ? O_PATH : constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    // The files of /proc claim to be empty, and reading some of them waits or consumes.
    if (!stats.isFile() || stats.size === 0 || stats.size > largestFile) return undefined;
    return readFileSync(isLinux ? `/proc/self/fd/${descriptor}` : descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export interface Subject {
  rule: string;
  agent: string | null;
  /** As a message names it: "the prompt of `dev`". */
  what: string;
  file: string;
  /** How to bring it back. */
  fix: string;
}

export function faulty({ rule, agent, what, file, fix }: Subject, fault: string): Diagnosis {
  return diagnosis(error(rule, agent, [], `${what} ${fault}`), fix, file);
}

/** Runs a check on a file. One that this user may not look at is not known to be faulty. */
export function probe(subject: Subject, check: () => Diagnosis[]): Diagnosis[] {
  try {
    return check();
  } catch (thrown) {
    const [cause, code] = [systemCause(thrown), errorCode(thrown)];
    if (cause === undefined) throw thrown;
    if (code !== "EACCES")
      return [faulty(subject, code === "ENOENT" ? "is missing" : `cannot be read: ${cause}`)];
    const { rule, agent, what, file } = subject;
    const message = `${what} was not checked, as this user may not look at it`;
    return [diagnosis(warning(rule, agent, [], message), "run `roster doctor` as root", file)];
  }
}
