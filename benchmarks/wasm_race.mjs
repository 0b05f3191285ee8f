// One pass of the ES module, for wasm_race.py: node wasm_race.mjs MODEL CORPUS
// Prints the seconds to open and encode a first word, the seconds to encode, those to import, and a hash of the ids.
import { readFileSync } from "node:fs";

const lines = readFileSync(process.argv[3], "utf8").replace(/\n$/, "").split("\n");
const marks = [performance.now()];
const { Tokenizer } = await import("../build/wasm/package/vocable.js");
marks.push(performance.now());
const tok = new Tokenizer(readFileSync(process.argv[2]));
tok.encode("hello");
marks.push(performance.now());
let hash = 0;
for (const line of lines) {
  for (const id of tok.encode(line)) hash = (Math.imul(hash, 1000003) + id) | 0;
}
marks.push(performance.now());
console.log(...[1, 2, 0].map((step) => (marks[step + 1] - marks[step]) / 1000), hash >>> 0);
