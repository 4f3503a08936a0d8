import * as z from "zod";
import { hints } from "./hints.ts";
import { secretReference } from "./secret.ts";

const git = z.strictObject({
  name: z.string().optional().describe("The author's name on the agent's commits."),
  email: z.string().optional().describe("The author's address on the agent's commits."),
  generateKey: z.boolean().optional().describe("Make the agent an SSH key pair of its own, on the host."),
  sign: z
    .boolean()
    .optional()
    .describe("Sign commits and tags with the agent's own key. Implies `generateKey`."),
  knownHosts: z.array(z.string()).optional().describe("Pinned host keys, as lines of a `known_hosts` file."),
});

const limits = z.strictObject({
  memory: z.string().optional().describe("The most memory, as systemd's `MemoryMax`: `4G`, `512M` or `25%`."),
  cpu: z.string().optional().describe("The most CPU time, as systemd's `CPUQuota`: `200%` is two cores."),
  tasks: z
    .int()
    .min(1)
    .max(2 ** 22)
    .optional()
    .describe("The most processes and threads."),
});

/** The keys of an agent that say where it runs and what it may reach there. */
export const hostFields = {
  host: z.string().optional().describe("The only host that has this agent. By default, every host has it."),
  logins: z.array(z.string()).optional().describe("Humans whose `sshKeys` may log in to the account."),
  groups: z
    .array(z.string())
    .optional()
    .describe("Other Unix groups of the account. Only this can allow `wheel`."),
  trustedByNix: z
    .boolean()
    .optional()
    .describe("Make the account a trusted Nix user, which is as strong as root."),
  sharedFolders: z
    .record(z.string(), z.enum(["read", "write"]))
    .optional()
    .describe("Folders shared with colleagues: each absolute path, and what this agent may do there."),
  secrets: z
    .record(z.string(), secretReference)
    .register(hints, { needsTrust: true })
    .optional()
    .describe("Environment variables for the agent's shell and services, each read at run time."),
  git: git.optional().describe("The agent's identity in git."),
  limits: limits
    .optional()
    .describe("Limits on the agent's services and logins together. Needs `account.uid`."),
  packages: z.array(z.string()).optional().describe("Programs for the account, by their names in nixpkgs."),
  allowSecretsInText: z
    .boolean()
    .optional()
    .describe("Accept text that looks like a token or a private key, such as a documented example."),
};
