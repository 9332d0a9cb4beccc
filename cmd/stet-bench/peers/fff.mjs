// Drives fff for stet-bench over JSON-RPC, one message a line. fff is a library,
// so each call is timed here, in its own process: it pays for no pipe and no JSON.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { FileFinder } from "@ff-labs/fff-node";

let finder;

function valueOf(result) {
  if (!result.ok) throw new Error(result.error);
  return result.value;
}

function timed(call) {
  const start = process.hrtime.bigint();
  const result = call();
  return { nanoseconds: Number(process.hrtime.bigint() - start), value: valueOf(result) };
}

const methods = {
  async index({ root }) {
    const start = process.hrtime.bigint();
    finder = valueOf(FileFinder.create({ basePath: root, aiMode: true }));
    // waitForIndexReady tests the same condition, but only every 50 ms.
    for (;;) {
      const progress = valueOf(finder.getScanProgress());
      if (!progress.isScanning && progress.isWarmupComplete) {
        return { nanoseconds: Number(process.hrtime.bigint() - start) };
      }
      await sleep(5);
    }
  },

  grep({ query, regex, case_sensitive, limit }) {
    const options = { mode: regex ? "regex" : "plain", smartCase: !case_sensitive, pageSize: limit };
    const { nanoseconds, value } = timed(() => finder.grep(query, options));
    if (value.regexFallbackError) throw new Error(value.regexFallbackError);
    return { nanoseconds, matches: value.items.map((item) => ({ path: item.relativePath, line: item.lineNumber })) };
  },

  files({ pattern, fuzzy, limit }) {
    const options = { pageSize: limit };
    const { nanoseconds, value } = timed(() =>
      fuzzy ? finder.fileSearch(pattern, options) : finder.glob(`**/*${pattern}*`, options),
    );
    return { nanoseconds, matches: value.items.map((item) => ({ path: item.relativePath })) };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = { jsonrpc: "2.0", id };
  try {
    answer.result = await methods[method](params);
  } catch (error) {
    answer.error = { code: -32603, message: error.message };
  }
  process.stdout.write(JSON.stringify(answer) + "\n");
}
process.exit(0);
