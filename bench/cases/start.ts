// Every command pays for the way to its own code.
import { compare, emptyNode, type Figure, roster } from "../measure.ts";

export default function start(): Figure[] {
  const goal = { baseline: "an empty Node start", target: 1.5 };
  return [{ what: "`roster --help`", ...goal, ...compare(roster(["--help"]), emptyNode, 51) }];
}
