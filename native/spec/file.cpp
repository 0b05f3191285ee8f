#include "spec/file.h"

#include "base/crc32.h"
#include "base/stored_tables.h"
#include "spec/packed.h"

namespace vocable::spec {

namespace {

// Tables count only behind this line, which names the release that built them and the Spec that they are of.
std::string stamp(std::uint32_t spec_checksum) {
  return VOCABLE_RELEASE " " + std::to_string(kTableLayout) + " " + std::to_string(spec_checksum) + "\n";
}

}  // namespace

std::string write_file(std::string_view packed, std::string_view tables) {
  std::string file(packed);
  if (!tables.empty()) file.append(stamp(crc32(packed))).append(tables);
  if (file.size() + sizeof(std::uint32_t) > kMaxFileBytes) file.resize(packed.size());
  const std::uint32_t checksum = crc32(file);
  return file.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

Spec read_file(std::string_view file) {
  const std::string_view body = file.substr(0, file.size() - sizeof(std::uint32_t));
  const std::string_view packed = body.substr(0, packed::Value::root_size(body)), rest = body.substr(packed.size());
  const std::uint32_t spec_checksum = crc32(packed);
  if (body.size() == file.size() || crc32(rest, spec_checksum) != load<std::uint32_t>(&file[body.size()]))
    throw FormatError("the file is damaged or cut short: its checksum is wrong");
  Spec spec = read_spec(packed);
  if (const std::string own = stamp(spec_checksum); rest.starts_with(own)) spec.tables = rest.substr(own.size());
  return spec;
}

}  // namespace vocable::spec
