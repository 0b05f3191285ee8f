#include "capi/model_file.h"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "spec/packed.h"

namespace vocable::capi {

namespace {

void check_size(std::uintmax_t bytes) {
  if (bytes > spec::kMaxFileBytes) throw LimitError("the file is over the limit of 256 MiB");
}

}  // namespace

Buffer<char> read_file(const char* name) {
#ifdef _WIN32
  const std::filesystem::path path(reinterpret_cast<const char8_t*>(name));
#else
  const std::filesystem::path path(name);
#endif
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw FileError("cannot read: " + error.message());
  check_size(size);
  Buffer<char> bytes;
  if (!std::ifstream(path, std::ios::binary).read(bytes.resize(std::size_t(size)), std::streamsize(size)))
    throw FileError("cannot read: " + std::generic_category().message(errno));
  return bytes;
}

spec::Spec read_model(std::span<const char> bytes) {
  const std::string_view file(bytes.data(), bytes.size());
  check_size(file.size());
  if (!file.starts_with(packed::kMagic))
    throw FormatError("this is no .vocable file. To make one, run: vocable convert MODEL model.vocable --to runtime");
  return spec::read_file(file);
}

}  // namespace vocable::capi
