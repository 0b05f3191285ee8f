/* vocable's C library: the ids and text that the Python package gives, from a .vocable file.
 *
 * Text is UTF-8, with a size and no closing NUL. A function that can fail returns a negative VOCABLE_ERROR_ code, and
 * vocable_error() then says why. A function with a `capacity` returns the size of the whole result and writes what
 * fits, so it may be called with a null buffer and 0 to learn the size.
 *
 * A tokenizer and a hotword graph never change, and threads may share them. A stream or a search belongs to one thread
 * at a time. A tokenizer must outlive all that is made from it, and hotwords their searches. */
#ifndef VOCABLE_H
#define VOCABLE_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(VOCABLE_BUILDING_SHARED)
#define VOCABLE_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define VOCABLE_API __attribute__((visibility("default")))
#else
#define VOCABLE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vocable_tokenizer vocable_tokenizer;
typedef struct vocable_stream vocable_stream;
typedef struct vocable_hotwords vocable_hotwords;
typedef struct vocable_transcript vocable_transcript;
typedef struct vocable_search vocable_search;

enum {
  VOCABLE_ERROR_FILE = -1,        /* it cannot be read */
  VOCABLE_ERROR_FORMAT = -2,      /* it is no .vocable file, or is damaged */
  VOCABLE_ERROR_UNSUPPORTED = -3, /* a newer file; or text that this tokenizer cannot encode */
  VOCABLE_ERROR_LIMIT = -4,
  VOCABLE_ERROR_ARGUMENT = -5, /* a null pointer, an unknown flag, or a state that is none */
  VOCABLE_ERROR_ID = -6,       /* an id that is not in the vocabulary */
  VOCABLE_ERROR_TEXT = -7,     /* bytes that are not UTF-8 */
  VOCABLE_ERROR_MEMORY = -8,
  VOCABLE_ERROR_NOT_FOUND = -9, /* no such token or role */
  VOCABLE_ERROR_INTERNAL = -10
};

/* Flags for encoding. */
enum {
  VOCABLE_ALLOW_SPECIAL = 1, /* special tokens that are spelled in the text become their ids */
  VOCABLE_ADD_SPECIAL = 2    /* the template, such as [CLS] ... [SEP], goes around the ids */
};

/* Flags for decoding. At most one of the last three replaces the tokenizer's own rule for bytes that are not UTF-8. */
enum {
  VOCABLE_SKIP_SPECIAL = 4,
  VOCABLE_NATURAL_SPACING = 8, /* drops the spaces that tokenizing put between CJK characters */
  VOCABLE_ERRORS_STRICT = 16,
  VOCABLE_ERRORS_REPLACE = 32,
  VOCABLE_ERRORS_IGNORE = 64
};

/* Flags for timed words, beside the three for errors; for their JSON; and for hotwords. */
enum {
  VOCABLE_KEEP_REPEATS =
      128, /* the ids are a search's, so equal neighbours stay even if the tokenizer collapses them */
  VOCABLE_SHERPA_JSON = 256,
  VOCABLE_SHERPA_ONNX_JSON = 512,
  VOCABLE_EXACT_CASE = 1024
};

/* This thread's last message. It is valid until this thread's next failure. */
VOCABLE_API const char* vocable_error(void);

/* Each returns 0 and sets `out`, or returns an error code and sets it to null. The path is UTF-8 on Windows too.
 * Neither the file nor `data` is needed afterwards. */
VOCABLE_API int vocable_open(const char* path, vocable_tokenizer** out);
VOCABLE_API int vocable_open_memory(const void* data, size_t size, vocable_tokenizer** out);
VOCABLE_API void vocable_close(vocable_tokenizer* tokenizer); /* null is allowed, as in each _free() */

VOCABLE_API int64_t vocable_encode(const vocable_tokenizer* tokenizer, const char* text, size_t size, uint32_t flags,
                                   int32_t* ids, size_t capacity);

/* The bytes of the text, from `begin` up to `end`, that a token came from. Tokens that share a character each span all
 * of it, and one that stands for no text is empty. */
typedef struct vocable_offset {
  size_t begin, end;
} vocable_offset;

/* The same ids, and one offset for each. */
VOCABLE_API int64_t vocable_encode_with_offsets(const vocable_tokenizer* tokenizer, const char* text, size_t size,
                                                uint32_t flags, int32_t* ids, vocable_offset* offsets, size_t capacity);

VOCABLE_API int64_t vocable_decode(const vocable_tokenizer* tokenizer, const int32_t* ids, size_t count, uint32_t flags,
                                   char* text, size_t capacity);

/* The highest id plus one. */
VOCABLE_API int32_t vocable_id_limit(const vocable_tokenizer* tokenizer);
/* A token as its file spells it, such as "▁THE" or "Ġthe"; and the id of a token that is spelled so. */
VOCABLE_API int64_t vocable_token(const vocable_tokenizer* tokenizer, int32_t id, char* text, size_t capacity);
VOCABLE_API int32_t vocable_token_id(const vocable_tokenizer* tokenizer, const char* token, size_t size);
/* The id of "blank", "bos", "eos", "pad" or "unknown". NeMo's blank is no token, and equals vocable_id_limit(). */
VOCABLE_API int32_t vocable_role_id(const vocable_tokenizer* tokenizer, const char* role);

/* A stream decodes ids as they come, with the flags of vocable_decode(). Its pieces add up to the text of all the ids.
 */
VOCABLE_API int vocable_stream_new(const vocable_tokenizer* tokenizer, uint32_t flags, vocable_stream** out);
/* A stream that goes on from here on its own, as a beam's hypothesis needs. */
VOCABLE_API int vocable_stream_copy(const vocable_stream* stream, vocable_stream** out);
/* Each points `text` at what has become certain, which is never half a character, and returns its size. That lasts
 * until the next call with this stream. A bad id fails the push, and none is taken. Flushing starts the stream again.
 */
VOCABLE_API int64_t vocable_stream_push(vocable_stream* stream, const int32_t* ids, size_t count, const char** text);
VOCABLE_API int64_t vocable_stream_flush(vocable_stream* stream, const char** text);
VOCABLE_API void vocable_stream_free(vocable_stream* stream);

/* A phrase earns its boost once for each character, spaces aside, however it is cut into tokens. The bonus is paid as
 * the phrase is matched, and taken back if the match fails. */
typedef struct vocable_phrase {
  const char* text;
  size_t size;
  float boost;
} vocable_phrase;

typedef uint64_t vocable_hotword_state; /* 0 before the first token */

/* Case, curly quotes and hyphens do not matter, and accents that the vocabulary lacks are dropped.
 * Fails, naming the phrase, if the vocabulary still cannot write one. */
VOCABLE_API int vocable_hotwords_new(const vocable_tokenizer* tokenizer, const vocable_phrase* phrases, size_t count,
                                     vocable_hotwords** out);
VOCABLE_API int vocable_hotwords_new_with(const vocable_tokenizer* tokenizer, const vocable_phrase* phrases,
                                          size_t count, uint32_t flags, vocable_hotwords** out);
/* Moves `state` past one token, and gives the bonus for it. Blanks and special tokens change nothing. */
VOCABLE_API int vocable_hotwords_step(const vocable_hotwords* hotwords, vocable_hotword_state* state, int32_t id,
                                      float* bonus);
/* The bonus for ending the utterance in this state. */
VOCABLE_API int vocable_hotwords_finish(const vocable_hotwords* hotwords, vocable_hotword_state state, float* bonus);
/* The bonus of a step from this state for each id below vocable_id_limit(). */
VOCABLE_API int64_t vocable_hotwords_bonuses(const vocable_hotwords* hotwords, vocable_hotword_state state,
                                             float* bonuses, size_t capacity);
VOCABLE_API void vocable_hotwords_free(vocable_hotwords* hotwords);

/* Timed words, as Python's Tokenizer.transcript gives them. `starts`, `ends` and `confidences` have a number for each
 * id, or are null. Times are seconds. This library has no dictionary, so a run of Thai, Lao, Khmer or Burmese, which
 * Python cuts into words, is one word here. */
VOCABLE_API int vocable_transcript_new(const vocable_tokenizer* tokenizer, const int32_t* ids, const double* starts,
                                       const double* ends, const double* confidences, size_t count, uint32_t flags,
                                       vocable_transcript** out);
/* `text` lasts as long as its transcript. A number that is not known is NaN. */
typedef struct vocable_word {
  const char* text;
  size_t size;
  double start, end, confidence;
} vocable_word;
VOCABLE_API int64_t vocable_transcript_words(const vocable_transcript* transcript, vocable_word* words,
                                             size_t capacity);
VOCABLE_API int64_t vocable_transcript_text(const vocable_transcript* transcript, char* text, size_t capacity);
/* What Python's to_json gives, in vocable's own style or in the one that `flags` names. */
VOCABLE_API int64_t vocable_transcript_to_json(const vocable_transcript* transcript, uint32_t flags, char* json,
                                               size_t capacity);
VOCABLE_API void vocable_transcript_free(vocable_transcript* transcript);
/* The same in one call, with the flags of both. */
VOCABLE_API int64_t vocable_transcript_json(const vocable_tokenizer* tokenizer, const int32_t* ids,
                                            const double* starts, const double* ends, size_t count, uint32_t flags,
                                            char* json, size_t capacity);

/* A CTC prefix beam search. `hotwords` may be null. A negative `blank` means the tokenizer's own. */
VOCABLE_API int vocable_search_new(const vocable_tokenizer* tokenizer, const vocable_hotwords* hotwords,
                                   double frame_shift, size_t beam, int32_t blank, vocable_search** out);
typedef struct vocable_timed_token {
  int32_t id;
  double start, end, confidence;
} vocable_timed_token;
/* Pushing takes `frames` rows of `width` log probabilities or logits. Each call points `tokens` at those that have
 * become certain, which last until the next call, and returns their number. Flushing gives the rest and starts again.
 * `score`, unless it is null, gets the log probability of all the labels plus any bonus. */
VOCABLE_API int64_t vocable_search_push(vocable_search* search, const float* scores, size_t frames, size_t width,
                                        const vocable_timed_token** tokens);
VOCABLE_API int64_t vocable_search_flush(vocable_search* search, const vocable_timed_token** tokens, double* score);
VOCABLE_API void vocable_search_free(vocable_search* search);

#ifdef __cplusplus
}
#endif

#endif
