# Where the module keeps things on a host.
{
  ledger = "/var/lib/agent-roster/ledger.json";
  publicKeys = "/run/agent-roster/keys";
  secretCopies = "/run/agent-roster/secrets";
}
