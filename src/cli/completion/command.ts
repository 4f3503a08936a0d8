import type { Command } from "../command.ts";

function script(shell: "bash" | "zsh" | "fish", example: string): Command {
  return {
    usage: shell,
    summary: `print the completion script for ${shell}`,
    example,
    load: async () => ({ run: (await import("../commands/completion.ts")).printScript(shell) }),
  };
}

export const completionCommand: Command = {
  usage: "completion",
  summary: "print a shell's completion script",
  example: "source <(roster completion bash)",
  subcommands: [
    script("bash", "source <(roster completion bash)"),
    script("zsh", "source <(roster completion zsh)"),
    script("fish", "roster completion fish > ~/.config/fish/completions/roster.fish"),
    {
      // People keep copies of the scripts, so its arguments and its output must stay as they are.
      usage: "words [words...]",
      summary: "list what the last word may become, each with a tab and a description",
      example: "roster completion words -- graph --fo",
      hidden: true,
      load: () => import("../commands/completion.ts"),
    },
  ],
};
