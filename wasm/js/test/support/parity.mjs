// Runs in Node and in Chromium.

import { CALLS } from "./calls.mjs";

/** Holds `eval` to each native answer, and the typed calls too wherever the request could be read. */
export async function compare(spawngate, chunks) {
  const result = { lines: 0, typed: 0, differences: [] };
  let rest = "";
  for await (const chunk of chunks) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      const tab = line.lastIndexOf("\t");
      const [request, native] = [line.slice(0, tab), line.slice(tab + 1)];
      const answers = [spawngate.eval(request)];
      if (JSON.parse(native).reason !== "INVALID") answers.push(...typed(spawngate, JSON.parse(request)));
      result.lines++;
      result.typed += answers.length - 1;
      if (answers.some((answer) => answer !== native) && result.differences.length < 3) {
        result.differences.push({ request, native, answers });
      }
    }
  }
  return result;
}

function typed(spawngate, request) {
  if (request.op === "quantity") return [JSON.stringify(spawngate.quantity(request.input))];
  if (!CALLS[request.op]) return [];
  const rules = spawngate.prepare(request.objects);
  const answer = CALLS[request.op](rules, request);
  rules.close();
  return [JSON.stringify(answer)];
}
