# Builds only if Nix lets a builder run the machine's own programs.
derivation {
  name = "stand-in-probe";
  system = builtins.currentSystem;
  builder = (builtins.fromJSON (builtins.readFile ./machine.json)).bash;
  args = [
    "-c"
    "/usr/bin/touch $out"
  ];
}
