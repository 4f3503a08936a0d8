// Answers the three requests of roster's probe, as the client tier shows that Claude Code does.
const { readFileSync } = require("node:fs");

const { version, models } = JSON.parse(readFileSync(`${__dirname}/client.json`, "utf8"));
const settings = JSON.parse(
  readFileSync(process.argv.find((it) => it.startsWith("--settings=")).slice(11), "utf8"),
);
const answers = {
  initialize: {
    claude_code_version: version,
    agents: [{ model: "inherit" }],
    models: Object.entries(models).map(([value, supportedEffortLevels]) => ({
      value,
      supportedEffortLevels,
    })),
  },
  get_settings: {
    effective: settings,
    applied: { model: settings.model ?? "birch", effort: settings.effortLevel },
  },
};

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { request_id, request } = JSON.parse(line);
    console.log(
      JSON.stringify({ response: { subtype: "success", request_id, response: answers[request.subtype] } }),
    );
  });
