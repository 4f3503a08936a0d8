// Offers the mock, which listens on a Unix socket in the test's process, on the sandbox's loopback.
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

const [socket, port] = process.argv.slice(2);
createServer((client) => pipeline(client, connect(socket), client, () => {})).listen(
  Number(port),
  "127.0.0.1",
  () => console.log("ready"),
);
process.stdin.resume().on("end", () => process.exit());
