import { defineTool } from "agent-roster";
import * as z from "zod";

export function branchPolicy(protectedBranches: string[]) {
  return defineTool({
    name: "branch_policy",
    description: "Says whether a branch is protected.",
    input: z.object({ branch: z.string().describe("The branch's name, without a remote.") }),
    readOnly: true,
    handler: ({ branch }) => ({ branch, protected: protectedBranches.includes(branch) }),
  });
}
