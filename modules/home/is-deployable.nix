# Whether the agent has the sections that have no default. One that lacks them is left out,
# so that the user reads the roster's assertion and not "option used but not defined".
agent: agent._written ? role && agent._written ? context.workingDirectory
