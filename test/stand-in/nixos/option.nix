# `option type default`
lib: type: default:
lib.mkOption { inherit type default; }
