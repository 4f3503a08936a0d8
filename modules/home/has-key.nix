# Whether the agent gets an SSH key pair of its own.
agent: builtins.elem true [ agent.git.generateKey agent.git.sign ]
