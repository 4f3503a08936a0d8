{
  lib,
  pkgs,
  system,
}:
let
  machine = lib.importJSON ../machine.json;

  hostPlatform = lib.systems.elaborate system;

  # Arguments that nixpkgs keeps from the builder.
  build =
    {
      meta ? { },
      passthru ? { },
      env ? { },
      passAsFile ? [ ],
      ...
    }@arguments:
    let
      attributes = removeAttrs arguments [
        "meta"
        "passthru"
        "env"
      ];
    in
    derivation (
      attributes
      // env
      // {
        inherit system;
        name = lib.strings.sanitizeDerivationName arguments.name;
        builder = machine.bash;
        args = [ ./setup.sh ];
        passAsFile = passAsFile ++ [ "buildCommand" ];
      }
    )
    // passthru
    // {
      inherit meta passthru;
    };

  # What a builder in nixpkgs has on its PATH without asking, less what nothing here uses.
  initialPath = with pkgs; [
    bash
    coreutils
    diffutils
    findutils
    gnugrep
    gnused
    gnutar
    gzip
  ];
in
{
  stdenv = {
    inherit hostPlatform system;
    inherit (hostPlatform) isLinux isDarwin;
    buildPlatform = hostPlatform;
    shell = pkgs.runtimeShell;
    shellDryRun = "${pkgs.runtimeShell} -n -O extglob";
  };

  runtimeShell = "${pkgs.bash}/bin/bash";

  runCommand =
    name: arguments: buildCommand:
    build (
      arguments
      // {
        inherit name buildCommand;
        PATH = lib.makeBinPath (arguments.nativeBuildInputs or [ ] ++ initialPath);
      }
    );

  # Not in nixpkgs: a package made with the machine's PATH, since the packages above do not exist yet.
  fromMachine =
    name: mainProgram: commands:
    build {
      inherit name;
      PATH = "/usr/bin:/bin";
      buildCommand = "mkdir -p $out/bin\n${commands}";
      meta = { inherit mainProgram; };
      passthru = {
        pname = name;
        version = "0";
      };
    };

  # Not in nixpkgs: `linkPrograms "gnused" [ "sed" ]`. A link dangles where the machine lacks the program.
  linkPrograms =
    name: programs:
    pkgs.fromMachine name (lib.head programs) (
      lib.concatMapStringsSep "\n" (program: ''
        if [ -e '/bin/${program}' ] && [ ! -e '/usr/bin/${program}' ]; then folder=/bin; else folder=/usr/bin; fi
        ln -s "$folder/${program}" $out/bin/
      '') programs
    );
}
