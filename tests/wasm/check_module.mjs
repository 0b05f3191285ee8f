// Holds the ES module against what tests/runtime/write_cases.py put in a folder, and tries its errors and its memory.
//
//     node --expose-gc check_module.mjs FOLDER
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { allocatedBytes, CtcDecoder, Hotwords, Tokenizer, VocableError } from "../../build/wasm/package/vocable.js";

const SPECIAL = { allowSpecial: true, addSpecial: true };
const pathOf = (number, suffix) => `${process.argv[2]}/${number}.${suffix}`;
const files = [];
while (existsSync(pathOf(files.length, "cases"))) files.push(readFileSync(pathOf(files.length, "vocable")));

function readCases(number) {
  const fields = readFileSync(pathOf(number, "cases"), "ascii").trim().split(/\s+/).reverse();
  const one = () => Number(fields.pop());
  const text = () => Buffer.from(fields.pop(), "hex").toString();
  const many = (read = one) => Array.from({ length: one() }, read);
  const head = { idLimit: one(), roles: [one(), one(), one()], last: one(), token: text(), phrases: many(text) };
  const cases = [];
  while (fields.length) {
    const encoded = { text: text(), ids: many(), special: many(), places: many(), decoded: text(), natural: text() };
    cases.push({ ...encoded, bonus: one(), timed: many(), words: text(), spoken: text() });
  }
  return { ...head, cases };
}

// A model that is sure of each id, with a blank in the last column after it.
function makeScores(ids, width) {
  const scores = new Float32Array(2 * ids.length * width).fill(-300);
  ids.forEach((id, i) => (scores[2 * i * width + id] = scores[(2 * i + 2) * width - 1] = 0));
  return scores;
}

const roundToEven = (number) => (number % 1 === 0.5 ? 2 * Math.round(number / 2) : Math.round(number));

function checkCase(tok, hotwords, wanted) {
  assert.deepEqual(tok.encode(wanted.text), wanted.ids);
  assert.deepEqual(tok.encode(wanted.text, SPECIAL), wanted.special);
  const { ids, offsets } = tok.encodeWithOffsets(wanted.text, SPECIAL);
  const bytes = Buffer.from(wanted.text);
  const units = wanted.places.map((at) => bytes.toString("utf8", 0, at).length);
  assert.deepEqual([ids, offsets.flat()], [wanted.special, units]);
  assert.equal(tok.decode(wanted.ids), wanted.decoded);
  assert.equal(tok.decode(wanted.special, { skipSpecial: true, spacing: "natural", errors: "ignore" }), wanted.natural);

  const stream = tok.stream();
  let [streamed, state, bonus] = ["", hotwords.start, 0];
  for (const id of wanted.ids) {
    streamed += stream.push(id);
    const step = hotwords.step(state, id);
    [state, bonus] = [step.state, bonus + step.bonus];
  }
  const copy = stream.copy();
  assert.deepEqual([streamed + copy.flush(), streamed + stream.flush()], [wanted.decoded, wanted.decoded]);
  assert.ok(Math.abs(bonus + hotwords.finish(state) - wanted.bonus) < 1e-3);
  stream.free(), copy.free();

  const { text, words } = tok.transcript(wanted.timed, { starts: wanted.timed.map((_, i) => i / 4) });
  assert.equal(words.map((word) => `${roundToEven(word.start * 1000)}:${word.text}|`).join(""), wanted.words);
  assert.equal(text, wanted.spoken);

  if (tok.idLimit > 1000) return;
  const decoder = new CtcDecoder(tok, { frameShift: 0.5, beam: 4, hotwords, blank: tok.idLimit });
  const found = [...decoder.push(makeScores(wanted.ids, tok.idLimit + 1), tok.idLimit + 1), ...decoder.flush().tokens];
  assert.deepEqual(
    found,
    wanted.ids.map((id, i) => ({ id, start: i, end: i + 0.5, confidence: 1 })),
  );
  decoder.free();
}

function checkTokenizer(number, most) {
  const { idLimit, roles, last, token, phrases, cases } = readCases(number);
  const tok = new Tokenizer(files[number]);
  const hotwords = new Hotwords(tok, phrases);
  assert.deepEqual(
    [tok.idLimit, tok.token(last), tok.tokenId(token), tok.tokenId("\x01no")],
    [idLimit, token, last, null],
  );
  assert.deepEqual(
    ["blank", "eos", "unknown"].map((role) => tok.roleId(role) ?? -1),
    roles,
  );
  assert.equal(hotwords.bonuses(hotwords.start)[last], hotwords.step(hotwords.start, last).bonus);
  for (const wanted of cases.slice(0, most)) checkCase(tok, hotwords, wanted);
  tok.free(), hotwords.free();
  return cases.length;
}

const refuses = (code, message, call) => assert.throws(call, { name: "VocableError", code, message });

function assertLeaksNothing(work) {
  work(); // which fills the tables that the library builds once
  const before = allocatedBytes();
  work();
  assert.equal(allocatedBytes(), before);
}

// The first small tokenizer that keeps any text as it is.
function openByteLevel() {
  for (const file of files) {
    const tok = new Tokenizer(file);
    if (tok.idLimit < 1000 && tok.decode(tok.encode("\ufeffa  B\0🐊")) === "\ufeffa  B\0🐊") return tok;
    tok.free();
  }
  assert.fail("no tokenizer keeps a byte order mark and a NUL");
}

test("every case gives what Python gives", (t) => {
  assert.ok(files.length > 0, "the folder has no cases");
  const cases = files.reduce((sum, _, number) => sum + checkTokenizer(number), 0);
  t.diagnostic(`${cases} cases of ${files.length} tokenizers`);
});

test("freed objects leave no byte behind", () =>
  assertLeaksNothing(() => files.forEach((_, i) => checkTokenizer(i, 10))));

test("each mistake is an exception, and leaks nothing", () => {
  assertLeaksNothing(() => {
    const [tok, other] = [openByteLevel(), openByteLevel()];
    const [hotwords, stream] = [new Hotwords(tok, ["the"]), tok.stream()];
    const decoder = new CtcDecoder(tok, { frameShift: 0.04, blank: 0 });
    refuses("format", /no \.vocable file/, () => new Tokenizer(new ArrayBuffer(0)));
    refuses("format", /./, () => new Tokenizer(files[0].subarray(0, -9)));
    refuses("argument", /its bytes/, () => new Tokenizer("model.vocable"));
    refuses("argument", /text must be a string, not 5/, () => tok.encode(5));
    refuses("argument", /addSpecial, not "add_special"/, () => tok.encode("a", { add_special: true }));
    refuses("argument", /allowSpecial must be false or true/, () => tok.encode("a", { allowSpecial: ["<s>"] }));
    refuses("argument", /an object, not true/, () => tok.decode([1], true));
    for (const id of [1.5, NaN, 2 ** 32 + 1, 2n ** 32n, "1", null, [1]])
      refuses("argument", /an id/, () => tok.decode([id]));
    refuses("argument", /ids must be an array/, () => tok.decode("12"));
    refuses("id", /-1 is not in the vocabulary/, () => stream.push([1, -1]));
    refuses("text", /./, () => tok.decode(tok.encode("🐊").slice(1), { errors: "strict" }));
    refuses("argument", /length of starts must be 2/, () => tok.transcript([1, 2], { starts: [0] }));
    refuses("argument", /each of starts/, () => tok.transcript([1], { starts: [null] }));
    refuses("argument", /out of range/, () => tok.transcript([1], { starts: [NaN] }));
    refuses("argument", /phrases must be an array/, () => new Hotwords(tok, "the"));
    refuses("argument", /a boost/, () => new Hotwords(tok, [{ text: "a", boost: NaN }]));
    for (const state of [0, -1n, 2n ** 64n, 2n ** 60n]) refuses("argument", /state/, () => hotwords.step(state, 1));
    refuses("argument", /frameShift must be a number/, () => new CtcDecoder(tok));
    refuses("argument", /another tokenizer/, () => new CtcDecoder(other, { frameShift: 0.04, hotwords }));
    refuses("argument", /Float32Array/, () => decoder.push([0, 0], 2));
    refuses("argument", /multiple of 2/, () => decoder.push(new Float32Array(3), 2));
    refuses("argument", /a column for each .* but have 2/, () => decoder.push(new Float32Array(4), 2));
    refuses("argument", /NaN/, () => decoder.push(new Float32Array(tok.idLimit).fill(NaN), tok.idLimit));
    refuses("memory", /out of memory/, () => tok.decode(new Array(2 ** 30)));
    assert.equal(stream.push(BigInt64Array.from(tok.encode("still works"), BigInt)), "still works");
    for (const each of [tok, tok, other, hotwords, stream, decoder]) each.free();
    refuses("argument", /this Tokenizer has been freed/, () => tok.encode("a"));
  });
});

test("offsets count UTF-16 units, and a lone surrogate is one", () => {
  const tok = openByteLevel();
  const { ids, offsets } = tok.encodeWithOffsets("🐊\ud800x");
  assert.deepEqual([tok.decode(ids), [...new Set(offsets.map(String))]], ["🐊\ufffdx", ["0,2", "2,3", "3,4"]]);
  tok.free();
});

test("a hotword changes what the search finds, and both outlive their tokenizer", () => {
  assertLeaksNothing(() => {
    const tok = openByteLevel();
    const [[a], [b], blank] = [tok.encode("a"), tok.encode("b"), tok.idLimit];
    const scores = makeScores([a], blank + 1);
    [scores[a], scores[b]] = [Math.log(0.6), Math.log(0.4)];
    const hotwords = new Hotwords(tok, [{ text: "b", boost: 2 }]);
    const decoders = [undefined, hotwords].map((it) => new CtcDecoder(tok, { frameShift: 0.5, blank, hotwords: it }));
    tok.free(), hotwords.free();
    const [plain, boosted] = decoders.map((decoder) => decoder.decode(scores, blank + 1));
    assert.deepEqual(
      [plain.text, boosted.words.map((word) => [word.text, word.start, word.end])],
      ["a", [["b", 0, 0.5]]],
    );
    assert.ok(Math.abs(boosted.score - Math.log(0.4) - 2) < 1e-4);
    for (const decoder of decoders) decoder[Symbol.dispose]();
  });
});

test("a text that makes the memory grow comes back whole", () => {
  const [tok, text] = [openByteLevel(), "hello 鳄鱼 🐊\n".repeat(1 << 20)];
  assert.ok(tok.decode(tok.encode(text)) === text);
  tok.free();
});

// Sizes have 32 bits here, so sums that are safe in the native library could wrap.
test("a damaged file with a right checksum opens, or is refused", () => {
  let [seed, opened] = [1, 0];
  const draw = (limit) => (seed = (seed * 48271) % 0x7fffffff) % limit;
  for (const file of files.filter((it) => it.length < 20_000)) {
    for (let round = 0; round < 100; round++) {
      const damaged = Buffer.from(file);
      damaged.writeUInt32LE(
        [0xffffffff, 0xfffffff8, 0x80000000, 0x40000000, draw(999)][draw(5)],
        16 + draw(file.length - 20),
      );
      damaged.writeUInt32LE(crc32(damaged.subarray(0, -4)), file.length - 4);
      let tok;
      try {
        tok = new Tokenizer(damaged);
        opened++;
        tok.decode(tok.encode("Hello, 你好 world"));
      } catch (error) {
        assert.ok(error instanceof VocableError && error.code !== "internal", error);
      }
      tok?.free();
    }
  }
  assert.ok(opened > 0);
});

test("running out of memory is an exception", () => {
  const tok = openByteLevel();
  refuses("memory", /out of memory/, () => tok.encodeWithOffsets("a ".repeat(65e6))); // which fails inside the core
  tok.free();
  checkTokenizer(0);
});

test("the garbage collector frees what was forgotten", async () => {
  const before = allocatedBytes();
  (() => void new Hotwords(openByteLevel(), ["the"]))();
  assert.ok(allocatedBytes() > before);
  for (let tries = 0; tries < 100 && allocatedBytes() > before; tries++) await setTimeout(10, gc());
  assert.equal(allocatedBytes(), before);
});
