/// <reference lib="esnext.disposable" />
/** vocable's tokenizers for browsers, workers and node, with the same ids and text as the Python package. */

/** Every failure, including a bad argument. The object that threw it can still be used. */
export class VocableError extends Error {
  private constructor();
  readonly code: "format" | "unsupported" | "limit" | "argument" | "id" | "text" | "memory" | "internal";
}

/** The bytes of WebAssembly memory that are in use. Tables that are built once, under 1 MB, stay after all is freed. */
export function allocatedBytes(): number;

/** Ids, such as an array, an Int32Array or a model's BigInt64Array; or one id. */
export type Ids = Iterable<number | bigint> | number | bigint;

/** A part of a string in UTF-16 units, as `text.slice(begin, end)` takes it. */
export type Offset = [begin: number, end: number];

export interface EncodeOptions {
  /** Special tokens that are spelled in the text become their ids. */
  allowSpecial?: boolean;
  /** The template, such as [CLS] ... [SEP], goes around the ids. */
  addSpecial?: boolean;
}

export interface DecodeOptions {
  skipSpecial?: boolean;
  /** Drops the spaces that tokenizing put between CJK characters. */
  spacing?: "natural";
  /** Replaces the tokenizer's own rule for bytes that are not UTF-8. */
  errors?: "strict" | "replace" | "ignore";
}

/** `starts`, `ends` and `confidences` have a number for each id. Times are seconds. */
export interface TranscriptOptions {
  starts?: Iterable<number>;
  ends?: Iterable<number>;
  confidences?: Iterable<number>;
  /** The ids are a search's, so equal neighbours stay even if the tokenizer collapses them. */
  keepRepeats?: boolean;
  errors?: DecodeOptions["errors"];
}

export interface Word {
  text: string;
  start: number | null;
  end: number | null;
  confidence: number | null;
}

export interface Transcript {
  text: string;
  words: Word[];
}

export interface TimedToken {
  id: number;
  start: number;
  end: number;
  confidence: number;
}

declare class Handle {
  /** Frees the memory now; otherwise the garbage collector does. What was made from this object keeps working. */
  free(): void;
  [Symbol.dispose](): void;
}

export class Tokenizer extends Handle {
  /** Opens the bytes of a `.vocable` file, which are not needed afterwards. */
  constructor(file: ArrayBuffer | ArrayBufferView);
  /** The highest id plus one. */
  readonly idLimit: number;
  /** Returns the ids of a text. A lone surrogate counts as U+FFFD. */
  encode(text: string, options?: EncodeOptions): number[];
  /** Tokens that share a character each span all of it, and one that stands for no text is empty. */
  encodeWithOffsets(text: string, options?: EncodeOptions): { ids: number[]; offsets: Offset[] };
  /** Returns the parts that no token covers, which encoding makes unknown, drops or refuses. */
  findUnknown(text: string, options?: EncodeOptions): Offset[];
  decode(ids: Ids, options?: DecodeOptions): string;
  /** Returns a stream, whose pieces add up to `decode` of all its ids. */
  stream(options?: DecodeOptions): Stream;
  /** Returns text and timed words. A run of Thai, Lao, Khmer or Burmese is one word. */
  transcript(ids: Ids, options?: TranscriptOptions): Transcript;
  /** Returns a token as its file spells it, such as "▁THE" or "Ġthe". */
  token(id: number | bigint): string;
  /** Returns the id of the token that is spelled so. */
  tokenId(token: string): number | null;
  /** NeMo's blank is no token, and equals `idLimit`. */
  roleId(role: "blank" | "bos" | "eos" | "pad" | "unknown"): number | null;
}

/** Decodes ids as they come. */
export interface Stream extends Handle {
  /** Returns the text that has become certain, which is never half a character. After a bad id, none is taken. */
  push(ids: Ids): string;
  /** Returns the text that was held back, and starts again. */
  flush(): string;
  /** Returns a stream that goes on from here on its own. */
  copy(): Stream;
}

/** A phrase earns its boost once for each character, as it is matched. The bonus is taken back if the match fails. */
export class Hotwords extends Handle {
  /** The boost is 1.5 by default. Throws, naming the phrase, if the vocabulary cannot write one. */
  constructor(
    tok: Tokenizer,
    phrases: (string | { text: string; boost?: number })[],
    options?: { boost?: number; exactCase?: boolean },
  );
  /** The state before the first token. */
  readonly start: bigint;
  step(state: bigint, id: number | bigint): { state: bigint; bonus: number };
  /** Returns the bonus for ending the utterance in this state. */
  finish(state: bigint): number;
  /** Returns the bonus of a step from this state for each id. */
  bonuses(state: bigint): Float32Array;
}

/** A CTC prefix beam search. Its scores are log probabilities or logits, in rows of `width` for each frame. */
export class CtcDecoder extends Handle {
  /** `frameShift` is the seconds of a frame. By default the beam is 8, and the blank is the tokenizer's. */
  constructor(tok: Tokenizer, options: { frameShift: number; beam?: number; hotwords?: Hotwords; blank?: number });
  /** Searches one whole utterance, and forgets what was pushed. `score` is the log probability, plus any bonus. */
  decode(scores: Float32Array, width: number): Transcript & { score: number };
  /** Takes more frames, and returns the tokens that have become certain. */
  push(scores: Float32Array, width: number): TimedToken[];
  /** Returns the rest of the tokens, and starts again. */
  flush(): { tokens: TimedToken[]; score: number };
}

export {};
