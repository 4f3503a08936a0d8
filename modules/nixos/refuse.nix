# `refuse rule condition message`: a list of one failed assertion, or of none.
rule: condition: message:
if condition then
  [
    {
      assertion = false;
      message = "agent-roster [${rule}]: ${message}";
    }
  ]
else
  [ ]
