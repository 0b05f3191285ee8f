// What the ES module needs beyond the C library.
#include <malloc.h>

#include "capi/common.h"

using namespace vocable;
using namespace vocable::capi;

// The parts of the text that no token covers, in characters. It counts and fails as the calls of vocable.h do.
extern "C" int64_t vocable_find_unknown(const vocable_tokenizer* tokenizer, const char* text, size_t size,
                                        uint32_t flags, Range* parts, size_t capacity) {
  return guarded([&] {
    const Encoder& encoder = required(tokenizer, "the tokenizer").encoder;
    encoder.check_encodes();
    const Encoder::Lease scratch(encoder);
    const EncodeOptions options{.allow_special = {bool(flags & VOCABLE_ALLOW_SPECIAL)}};
    std::vector<Range> found;
    for (const TracedToken& token : encoder.trace(utf8_of(text, size), options, *scratch)) {
      if (token.lost) found.push_back(token.origin);
    }
    return copy_out(found, parts, capacity);
  });
}

extern "C" size_t vocable_allocated_bytes() { return mallinfo().uordblks; }
