// libFuzzer on the file reader, and on all that is built from a file.
#include <cstring>

#include "exercise.h"

namespace vocable {
std::uint32_t crc32(std::string_view bytes, std::uint32_t before = 0);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 4) return 0;
  // The checksum is mended, or no input would get past it.
  std::string file(reinterpret_cast<const char*>(data), size);
  const std::uint32_t checksum = vocable::crc32({file.data(), size - 4});
  std::memcpy(&file[size - 4], &checksum, 4);
  try {
    exercise(vocable::Tokenizer(file.data(), size), "the  Straße, 你好 e\u0301 😀 [X] <unk> 12345 isn't\n", {1, 5},
             checksum % 16);
  } catch (const vocable::Error& error) {
    require(error.code() != VOCABLE_ERROR_INTERNAL);
  }
  return 0;
}
