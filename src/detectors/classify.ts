// The built-in classes of error. Pure.

// A bare 401 or 429 is as likely a line number, so a status needs a word beside it.
const status = String.raw`\b(?:http(?:/[\d.]+)?|status|code|error)\W{1,4}`;

const classes = {
  "rate-limit": `${status}(?:429|529)\\b|rate.?limit|too many requests|quota.exceeded|overloaded_error|usage limit`,
  authentication: `${status}401\\b|unauthori[sz]ed|authentication.(?:failed|error|required)|(?:invalid|incorrect|expired).(?:x-)?(?:api.?key|token|credentials)|bad credentials|not logged in|permission denied \\(publickey`,
  crash: String.raw`segmentation fault|core dumped|\bsig(?:segv|abrt|bus|ill|kill)\b|out of memory|panicked at|^panic:|exit code 13[2479]\b`,
};

export function classifyError(text: string): string {
  return Object.entries(classes).find(([, pattern]) => new RegExp(pattern, "im").test(text))?.[0] ?? "other";
}
