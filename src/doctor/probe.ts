// Looks at files on a host, where the doctor is often root and the files are an agent's to replace.
import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { errorCode, systemCause } from "../files/system-error.ts";
import { error, warning } from "../roster/finding.ts";
import { type Diagnosis, diagnosis } from "./check.ts";

const largestFile = 64_000_000;

/** Undefined for what is not an ordinary file. It never waits on a pipe. */
export function readOrdinaryFile(path: string): Buffer | undefined {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    return stats.isFile() && stats.size <= largestFile ? readFileSync(descriptor) : undefined;
  } finally {
    closeSync(descriptor);
  }
}

export interface Subject {
  rule: string;
  agent: string;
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
