import { agent } from "./rosters.ts";

const chat = { chat: "http://[::1]:8080/v1" };
const provider = (value: object, name = "it") => ({ agents: {}, providers: { [name]: value } });

/** In the form of `harnessMistakes`. */
export const providerMistakes: [object, string?][] = [
  [{ ...provider({ endpoints: chat }), provider: "it", agents: { dev: agent({ provider: "native" }) } }],
  [provider({ key: { file: "/run/key" } }, "openrouter")],
  [
    { agents: {}, provider: "constructor" },
    "error: `provider` is `constructor`, which is not in `providers`",
  ],
  [
    { agents: { dev: agent({ provider: "openruter" }) } },
    "error: `provider` of `dev` is `openruter`, which is not in `providers`; did you mean `openrouter`?",
  ],
  [provider({}), "error: `providers.it` needs `endpoints`"],
  [provider({ endpoints: {} }, "deepseek"), "error: `providers.deepseek` needs `endpoints`"],
  [provider({ endpoints: chat }, "native"), "error: `providers.native` stands for"],
  [provider({ endpoints: chat }, "A b"), "error: `providers.A b` is not a provider's name"],
  [
    provider({ endpoints: { chat: "example.com" } }),
    "error: `providers.it.endpoints.chat` must be an address",
  ],
  [
    provider({ endpoints: { messages: "https://me:pw@a" } }),
    "error: `providers.it.endpoints.messages` must be",
  ],
  [provider({ endpoints: chat, key: {} }), "error: `providers.it.key` needs exactly one"],
  [
    provider({ endpoints: chat, key: { env: "A;b" } }),
    "error: `providers.it.key.env` is not a variable's name",
  ],
  [provider({ endpoints: chat, model: "--x" }), "error: `providers.it.model` must be one line"],
];
