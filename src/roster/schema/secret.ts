import * as z from "zod";

/** Names a secret and never holds one. A rule demands exactly one of the two keys. */
export const secretReference = z.strictObject({
  file: z.string().optional().describe("The absolute path, at run time, of a file that holds the secret."),
  env: z.string().optional().describe("The name of an environment variable that holds the secret."),
});

export type SecretReference = z.input<typeof secretReference>;
