#include "capi/common.h"

#include <bit>
#include <cstdio>
#include <new>

#include "capi/model_file.h"

namespace vocable::capi {

namespace {

// Of a fixed size, so that running out of memory can be reported too.
thread_local char last_message[1024];

int set_message(int code, const char* where, const char* cause) noexcept {
  std::snprintf(last_message, sizeof last_message, "%.600s%s%s", where ? where : "", where ? ": " : "", cause);
  last_message[valid_prefix(last_message)] = '\0';  // a cut may fall inside a character
  return code;
}

}  // namespace

int report(const char* where) noexcept {
  try {
    throw;
  } catch (const CodedError& error) {
    return set_message(error.code, where, error.what());
  } catch (const FileError& error) {
    return set_message(VOCABLE_ERROR_FILE, where, error.what());
  } catch (const FormatError& error) {
    return set_message(VOCABLE_ERROR_FORMAT, where, error.what());
  } catch (const UnsupportedError& error) {
    return set_message(VOCABLE_ERROR_UNSUPPORTED, where, error.what());
  } catch (const UsageError& error) {
    return set_message(VOCABLE_ERROR_ARGUMENT, where, error.what());
  } catch (const LimitError& error) {
    return set_message(VOCABLE_ERROR_LIMIT, where, error.what());
  } catch (const BrokenTextError& error) {
    return set_message(VOCABLE_ERROR_TEXT, where, error.what());
  } catch (const std::bad_alloc&) {
    return set_message(VOCABLE_ERROR_MEMORY, where, "out of memory");
  } catch (const std::exception& error) {
    return set_message(VOCABLE_ERROR_INTERNAL, where, error.what());
  } catch (...) {
    return set_message(VOCABLE_ERROR_INTERNAL, where, "an unknown failure");
  }
}

Text utf8_of(const char* text, std::size_t size) {
  const char* const bytes = array_of(text, size, "text").data();
  if (const std::size_t valid = valid_prefix({bytes, size}); valid != size)
    throw CodedError(VOCABLE_ERROR_TEXT, "the text is not valid UTF-8 at byte " + std::to_string(valid));
  return {bytes, size, 0};
}

std::span<const Id> ids_of(const TokenTable& tokens, const std::int32_t* ids, std::size_t count) {
  for (const Id id : array_of(ids, count, "ids")) {
    if (!tokens.has(id))
      throw CodedError(VOCABLE_ERROR_ID, "the id " + std::to_string(id) + " is not in the vocabulary");
  }
  return {ids, count};
}

DecodeOptions decode_options(std::uint32_t flags) {
  const std::uint32_t errors = flags & (VOCABLE_ERRORS_STRICT | VOCABLE_ERRORS_REPLACE | VOCABLE_ERRORS_IGNORE);
  if (flags & ~(VOCABLE_SKIP_SPECIAL | VOCABLE_NATURAL_SPACING | errors) || std::popcount(errors) > 1)
    throw CodedError(VOCABLE_ERROR_ARGUMENT, "these are no flags for decoding: " + std::to_string(flags));
  DecodeOptions options{.skip_special = bool(flags & VOCABLE_SKIP_SPECIAL),
                        .natural_spacing = bool(flags & VOCABLE_NATURAL_SPACING)};
  if (errors == VOCABLE_ERRORS_STRICT) options.errors = Errors::kStrict;
  if (errors == VOCABLE_ERRORS_REPLACE) options.errors = Errors::kReplace;
  if (errors == VOCABLE_ERRORS_IGNORE) options.errors = Errors::kIgnore;
  return options;
}

}  // namespace vocable::capi

const char* vocable_error(void) { return vocable::capi::last_message; }
