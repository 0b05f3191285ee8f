// vocable for JavaScript: checks arguments, and carries them to and from the C library. vocable.d.ts has the contracts.
// The build keeps each C function that is named here, and fills in the binary: gzipped, in base64.
const BINARY = "vocable.wasm goes here";

let heap; // Any call may grow the memory, which detaches these views, so none is kept across a call.

function viewMemory() {
  const { buffer } = core.memory;
  const [bytes, ints, states] = [new Uint8Array(buffer), new Int32Array(buffer), new BigUint64Array(buffer)];
  heap = { bytes, ints, states, floats: new Float32Array(buffer), doubles: new Float64Array(buffer) };
}

// The allocator takes only what it needs, and each growth makes the garbage collector run, so take a quarter more.
function growFurther() {
  try {
    core.memory.grow(core.memory.buffer.byteLength >>> 18); // in pages of 2 ** 16 bytes
  } catch {
    // Near the limit, the allocator's own steps must do.
  }
  viewMemory();
}

async function loadCore() {
  const letters = atob(BINARY);
  const packed = new Blob([new Uint8Array(letters.length).map((_, i) => letters.charCodeAt(i))]);
  const binary = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  const imports = {
    env: { emscripten_notify_memory_growth: growFurther },
    wasi_snapshot_preview1: { clock_time_get: () => 0 }, // only Python's checks for Ctrl-C use the time
  };
  return (await WebAssembly.instantiate(binary, imports)).instance.exports;
}

const core = await loadCore();
viewMemory();
core._initialize();

// In the order of vocable.h, from -1 down.
const CODES = ["file", "format", "unsupported", "limit", "argument", "id", "text", "memory", "not-found", "internal"];
const NOT_FOUND = -9;

export class VocableError extends Error {
  name = "VocableError";

  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const allocatedBytes = () => core.vocable_allocated_bytes();

function refuse(name, expected, found) {
  const shown = typeof found === "string" ? JSON.stringify(found) : String(found);
  throw new VocableError("argument", `${name} must be ${expected}, not ${shown.slice(0, 60)}`);
}

function checked(result) {
  if (result >= 0) return Number(result);
  const message = core.vocable_error();
  throw new VocableError(CODES[-1 - Number(result)], readText(message, heap.bytes.indexOf(0, message) - message));
}

// WebAssembly would quietly turn 1.5, NaN or 2 ** 32 + 1 into another integer.
function toInteger(value, name, least = -(2 ** 31)) {
  const number = typeof value === "bigint" ? Number(value) : value;
  const fits = typeof number === "number" && (number | 0) === number && number >= least;
  return fits ? number : refuse(name, least === 0 ? "an integer from 0 up" : "an integer of 32 bits", value);
}

const toId = (value) => toInteger(value, "an id");
const toNumber = (value, name) => (typeof value === "number" ? value : refuse(name, "a number", value));

function toArray(values, name) {
  if (Array.isArray(values) || (ArrayBuffer.isView(values) && "length" in values)) return values;
  return typeof values === "object" && values?.[Symbol.iterator] ? [...values] : refuse(name, "an array", values);
}

// Options, as the flags of vocable.h. An option that is null here is read by the function itself.

const flag = (bits) => new Map().set(false, 0).set(true, bits);
const choice = (values) => new Map(Object.entries(values));
const ENCODING = choice({ allowSpecial: flag(1), addSpecial: flag(2) });
const errors = choice({ strict: 16, replace: 32, ignore: 64 });
const DECODING = choice({ skipSpecial: flag(4), spacing: choice({ natural: 8 }), errors });
const TIMING = choice({ starts: null, ends: null, confidences: null, keepRepeats: flag(128), errors });
const HOTWORDS = choice({ boost: null, exactCase: flag(1024) });
const SEARCH = choice({ frameShift: null, beam: null, hotwords: null, blank: null });

function toFlags(options, known) {
  if (typeof options !== "object" || options === null) refuse("the options", "an object", options);
  let flags = 0;
  for (const name in options) {
    const values = known.get(name);
    if (values === undefined) refuse("an option", `one of ${[...known.keys()].join(", ")}`, name);
    if (values === null || options[name] === undefined) continue;
    flags |= values.get(options[name]) ?? refuse(name, [...values.keys()].join(" or "), options[name]);
  }
  return flags;
}

// Memory.

const textEncoder = new TextEncoder();
const textDecoder = new TextDecoder("utf-8", { ignoreBOM: true }); // or a leading U+FEFF would be lost
const readText = (at, size) => textDecoder.decode(heap.bytes.subarray(at, at + size));
const readInt = (at) => heap.ints[at >> 2];
const readDouble = (at) => heap.doubles[at >> 3];
const readRange = (at, units) => [units[readInt(at)], units[readInt(at + 4)]];

function readEach(at, count, itemBytes, read) {
  const items = new Array(count);
  for (let i = 0; i < count; i++) items[i] = read(at + i * itemBytes);
  return items;
}

const temporaries = [];

// Frees all that `work` allocates, however it ends.
function scoped(work) {
  const before = temporaries.length;
  try {
    return work();
  } finally {
    while (temporaries.length > before) core.free(temporaries.pop());
  }
}

function allocate(size) {
  const at = size < 2 ** 31 ? core.malloc(size) : 0;
  if (at === 0) throw new VocableError("memory", "out of memory");
  temporaries.push(at);
  return at;
}

// Each of these returns the address and the number of items.

function putText(text, name = "text") {
  if (typeof text !== "string") refuse(name, "a string", text);
  const at = allocate(3 * text.length);
  return [at, textEncoder.encodeInto(text, heap.bytes.subarray(at, at + 3 * text.length)).written];
}

function putTyped(array) {
  const at = allocate(array.byteLength);
  heap.bytes.set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength), at);
  return [at, array.length];
}

function putIds(given) {
  const ids = typeof given === "number" || typeof given === "bigint" ? [given] : toArray(given, "ids");
  const count = ids.length;
  const at = allocate(4 * count);
  for (let i = 0; i < count; i++) heap.ints[(at >> 2) + i] = toId(ids[i]);
  return [at, count];
}

// For a function that writes what fits, and returns the size of the whole result.
function fill(capacity, itemBytes, write) {
  const at = allocate(capacity * itemBytes);
  const count = checked(write(at, capacity));
  return count <= capacity ? [at, count] : fill(count, itemBytes, write);
}

// For a function that sets a pointer.
function receive(call) {
  const out = allocate(4);
  const count = checked(call(out));
  return [readInt(out), count];
}

// The place in UTF-16 units of each place in `text` as the core counts it, with `sizeOf` for each character.
function mapToUnits(text, size, sizeOf) {
  const units = new Uint32Array(size + 1).fill(text.length);
  for (let unit = 0, at = 0; unit < text.length; ) {
    const code = text.codePointAt(unit);
    units[at] = unit;
    at += sizeOf(code);
    unit += code > 0xffff ? 2 : 1;
  }
  return units;
}

const utf8Size = (code) => (code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4);

// Lifetimes. An object of the core lasts while its own handle, or anything that was made from it, still uses it.

function release(resource) {
  if (--resource.users > 0) return;
  resource.destroy(resource.pointer);
  resource.pointer = 0; // which the core refuses
  resource.parents.forEach(release);
}

const forgotten = new FinalizationRegistry(release);
let resourceOf;
const pointerOf = (handle) => resourceOf(handle).pointer;

class Handle {
  #resource;

  constructor(create, destroy, parents = []) {
    const [pointer] = scoped(() => receive(create));
    for (const parent of parents) parent.users++;
    this.#resource = { pointer, destroy, parents, users: 1 };
    forgotten.register(this, this.#resource, this);
  }

  static {
    resourceOf = (handle) => {
      if (handle.#resource) return handle.#resource;
      throw new VocableError("argument", `this ${handle.constructor.name} has been freed`);
    };
    if (Symbol.dispose) this.prototype[Symbol.dispose] = this.prototype.free;
  }

  free() {
    if (forgotten.unregister(this)) release(this.#resource);
    this.#resource = null;
  }
}

const tokenizerIn = (tok) => (tok instanceof Tokenizer ? resourceOf(tok) : refuse("tok", "a Tokenizer", tok));
const idOrNull = (result) => (result === NOT_FOUND ? null : checked(result));

export class Tokenizer extends Handle {
  constructor(file) {
    const isView = ArrayBuffer.isView(file);
    if (!isView && Object.prototype.toString.call(file) !== "[object ArrayBuffer]")
      refuse("the file", "its bytes, as an ArrayBuffer or a Uint8Array", file);
    const bytes = isView ? new Uint8Array(file.buffer, file.byteOffset, file.byteLength) : new Uint8Array(file);
    super((out) => core.vocable_open_memory(...putTyped(bytes), out), core.vocable_close);
  }

  encode(text, options = {}) {
    return scoped(() => {
      const flags = toFlags(options, ENCODING);
      const [from, size] = putText(text);
      const write = (ids, room) => core.vocable_encode(pointerOf(this), from, size, flags, ids, room);
      const [ids, count] = fill(size + 8, 4, write);
      return readEach(ids, count, 4, readInt);
    });
  }

  encodeWithOffsets(text, options = {}) {
    return scoped(() => {
      const flags = toFlags(options, ENCODING);
      const [from, size] = putText(text);
      let offsets;
      const [ids, count] = fill(size + 8, 4, (at, room) => {
        offsets = allocate(8 * room);
        return core.vocable_encode_with_offsets(pointerOf(this), from, size, flags, at, offsets, room);
      });
      const units = mapToUnits(text, size, utf8Size);
      return {
        ids: readEach(ids, count, 4, readInt),
        offsets: readEach(offsets, count, 8, (at) => readRange(at, units)),
      };
    });
  }

  findUnknown(text, options = {}) {
    return scoped(() => {
      const flags = toFlags(options, ENCODING);
      const [from, size] = putText(text);
      const write = (parts, room) => core.vocable_find_unknown(pointerOf(this), from, size, flags, parts, room);
      const [parts, count] = fill(size, 8, write);
      const units = mapToUnits(text, text.length, () => 1);
      return readEach(parts, count, 8, (at) => readRange(at, units));
    });
  }

  decode(ids, options = {}) {
    return scoped(() => {
      const flags = toFlags(options, DECODING);
      const [from, count] = putIds(ids);
      const write = (text, room) => core.vocable_decode(pointerOf(this), from, count, flags, text, room);
      return readText(...fill(8 * count + 64, 1, write));
    });
  }

  stream(options = {}) {
    const flags = toFlags(options, DECODING);
    return new Stream((out) => core.vocable_stream_new(pointerOf(this), flags, out), [resourceOf(this)]);
  }

  transcript(ids, options = {}) {
    return transcribe(resourceOf(this), ids, options);
  }

  get idLimit() {
    return checked(core.vocable_id_limit(pointerOf(this)));
  }

  token(id) {
    return scoped(() =>
      readText(...fill(64, 1, (at, room) => core.vocable_token(pointerOf(this), toId(id), at, room))),
    );
  }

  tokenId(token) {
    return scoped(() => idOrNull(core.vocable_token_id(pointerOf(this), ...putText(token, "a token"))));
  }

  roleId(role) {
    return scoped(() => idOrNull(core.vocable_role_id(pointerOf(this), putText(`${role}\0`)[0])));
  }
}

function readWord(at) {
  const [start, end, confidence] = readEach(at + 8, 3, 8, readDouble).map((it) => (Number.isNaN(it) ? null : it));
  return { text: readText(readInt(at), readInt(at + 4)), start, end, confidence };
}

function transcribe(tokenizer, ids, options) {
  return scoped(() => {
    const flags = toFlags(options, TIMING);
    const [from, count] = putIds(ids);
    const columns = ["starts", "ends", "confidences"].map((name) => {
      if (options[name] === undefined) return 0;
      const numbers = Float64Array.from(toArray(options[name], name), (value) => toNumber(value, `each of ${name}`));
      if (numbers.length !== count) refuse(`the length of ${name}`, `${count}, as that of ids`, numbers.length);
      return putTyped(numbers)[0];
    });
    const [made] = receive((out) =>
      core.vocable_transcript_new(tokenizer.pointer, from, ...columns, count, flags, out),
    );
    try {
      const text = readText(...fill(0, 1, (at, room) => core.vocable_transcript_text(made, at, room)));
      const words = fill(0, 32, (at, room) => core.vocable_transcript_words(made, at, room));
      return { text, words: readEach(...words, 32, readWord) };
    } finally {
      core.vocable_transcript_free(made);
    }
  });
}

class Stream extends Handle {
  constructor(create, parents) {
    super(create, core.vocable_stream_free, parents);
  }

  push(ids) {
    return scoped(() => {
      const [from, count] = putIds(ids);
      return readText(...receive((text) => core.vocable_stream_push(pointerOf(this), from, count, text)));
    });
  }

  flush() {
    return scoped(() => readText(...receive((text) => core.vocable_stream_flush(pointerOf(this), text))));
  }

  copy() {
    return new Stream((out) => core.vocable_stream_copy(pointerOf(this), out), resourceOf(this).parents);
  }
}

function toState(state) {
  const fits = typeof state === "bigint" && BigInt.asUintN(64, state) === state;
  return fits ? state : refuse("a state", "the graph's start, or what a step gave", state);
}

export class Hotwords extends Handle {
  start = 0n;

  constructor(tok, phrases, options = {}) {
    const flags = toFlags(options, HOTWORDS);
    const create = (out) => {
      const listed = Array.from(toArray(phrases, "phrases"), (phrase) => {
        const { text, boost = options.boost ?? 1.5 } = typeof phrase === "string" ? { text: phrase } : Object(phrase);
        return [...putText(text, "a phrase"), toNumber(boost, "a boost")];
      });
      const at = allocate(12 * listed.length);
      listed.forEach(([text, size, boost], i) => {
        heap.ints.set([text, size], (at >> 2) + 3 * i);
        heap.floats[(at >> 2) + 3 * i + 2] = boost;
      });
      return core.vocable_hotwords_new_with(pointerOf(tok), at, listed.length, flags, out);
    };
    super(create, core.vocable_hotwords_free, [tokenizerIn(tok)]);
  }

  step(state, id) {
    return scoped(() => {
      const at = allocate(12);
      heap.states[at >> 3] = toState(state);
      checked(core.vocable_hotwords_step(pointerOf(this), at, toId(id), at + 8));
      return { state: heap.states[at >> 3], bonus: heap.floats[(at + 8) >> 2] };
    });
  }

  finish(state) {
    return scoped(() => {
      const at = allocate(4);
      checked(core.vocable_hotwords_finish(pointerOf(this), toState(state), at));
      return heap.floats[at >> 2];
    });
  }

  bonuses(state) {
    return scoped(() => {
      const write = (at, room) => core.vocable_hotwords_bonuses(pointerOf(this), toState(state), at, room);
      const [at, count] = fill(core.vocable_id_limit(resourceOf(this).parents[0].pointer), 4, write);
      return heap.floats.slice(at >> 2, (at >> 2) + count);
    });
  }
}

const readToken = (at) => ({
  id: readInt(at),
  start: readDouble(at + 8),
  end: readDouble(at + 16),
  confidence: readDouble(at + 24),
});

export class CtcDecoder extends Handle {
  constructor(tok, options = {}) {
    toFlags(options, SEARCH);
    const { frameShift, beam = 8, hotwords, blank } = options;
    const parents = [tokenizerIn(tok)];
    if (hotwords !== undefined) {
      if (!(hotwords instanceof Hotwords)) refuse("hotwords", "made by new Hotwords(tok, phrases)", hotwords);
      parents.push(resourceOf(hotwords));
      if (parents[1].parents[0] !== parents[0])
        throw new VocableError("argument", "the hotwords were made with another tokenizer");
    }
    const settings = [
      parents[0].pointer,
      parents[1]?.pointer ?? 0,
      toNumber(frameShift, "frameShift"),
      toInteger(beam, "beam", 0),
      blank === undefined ? -1 : toInteger(blank, "blank", 0),
    ];
    super((out) => core.vocable_search_new(...settings, out), core.vocable_search_free, parents);
  }

  push(scores, width) {
    if (scores?.[Symbol.toStringTag] !== "Float32Array") refuse("scores", "a Float32Array", scores);
    const columns = toInteger(width, "width", 0);
    if (scores.length % columns !== 0) refuse("the number of scores", `a multiple of ${columns}`, scores.length);
    return scoped(() => {
      const [from, count] = putTyped(scores);
      const push = (tokens) => core.vocable_search_push(pointerOf(this), from, count / columns, columns, tokens);
      return readEach(...receive(push), 32, readToken);
    });
  }

  flush() {
    return scoped(() => {
      const score = allocate(8);
      const found = receive((tokens) => core.vocable_search_flush(pointerOf(this), tokens, score));
      return { tokens: readEach(...found, 32, readToken), score: readDouble(score) };
    });
  }

  decode(scores, width) {
    this.flush();
    const certain = this.push(scores, width);
    const { tokens, score } = this.flush();
    const column = (name) => [...certain, ...tokens].map((token) => token[name]);
    const options = {
      starts: column("start"),
      ends: column("end"),
      confidences: column("confidence"),
      keepRepeats: true,
    };
    return { ...transcribe(resourceOf(this).parents[0], column("id"), options), score };
  }
}
