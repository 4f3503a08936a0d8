# Builds only if Nix lets a builder run the machine's own programs.
derivation {
  name = "stand-in-probe";
  system = builtins.currentSystem;
  builder = (builtins.fromJSON (builtins.readFile ./machine.json)).bash;
  args = [
    "-c"
    # Without `exit`, bash becomes touch, which closes its output before it ends. Nix then kills it, if it is quicker.
    "/usr/bin/touch $out; exit"
  ];
}
