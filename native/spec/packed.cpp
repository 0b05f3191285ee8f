#include "spec/packed.h"

#include <algorithm>

#include "base/errors.h"
#include "base/hash.h"
#include "text/utf8.h"

namespace vocable::packed {

namespace {

constexpr std::uint32_t kVersion = 2;
constexpr std::size_t kHeadBytes = 1 + sizeof(std::uint32_t), kMaxFields = 64;

const char* describe(char tag) {
  switch (tag) {
    case 'N': return "None";
    case 'I': return "an integer";
    case 'S': return "text";
    case 'B': return "bytes";
    case 'L': return "a tuple";
    case 'R': return "a dataclass";
    default: return "a value of no known type";
  }
}

}  // namespace

Value Value::root(std::string_view bytes) {
  if (!bytes.starts_with(kMagic) || bytes.size() < kMagic.size() + sizeof kVersion)
    throw FormatError("this is not a packed tokenizer");
  if (const auto version = load<std::uint32_t>(&bytes[kMagic.size()]); version == 0 || version > kVersion) {
    throw UnsupportedError("the packed tokenizer has version " + std::to_string(version) +
                           ", and this vocable reads up to " + std::to_string(kVersion) + ". Upgrade vocable.");
  }
  bytes.remove_prefix(kMagic.size() + sizeof kVersion);
  const Value top;
  Value root = top.take(bytes, {}, 0);
  root.parent_ = nullptr;
  if (!bytes.empty()) root.fail("other bytes follow its end");
  return root;
}

std::size_t Value::root_size(std::string_view file) {
  constexpr std::size_t kStart = kMagic.size() + sizeof kVersion + kHeadBytes;
  if (file.size() < kStart) return file.size();
  return kStart + std::min<std::size_t>(load<std::uint32_t>(&file[kStart - 4]), file.size() - kStart);
}

Value Value::take(std::string_view& rest, std::string_view name, std::size_t index) const {
  if (rest.size() < kHeadBytes || load<std::uint32_t>(&rest[1]) > rest.size() - kHeadBytes) fail("it is cut short");
  Value child;
  child.tag_ = rest[0];
  child.payload_ = rest.substr(kHeadBytes, load<std::uint32_t>(&rest[1]));
  child.parent_ = this;
  child.name_ = name;
  child.index_ = index;
  rest.remove_prefix(kHeadBytes + child.payload_.size());
  return child;
}

std::string_view Value::payload(char tag) const {
  if (tag_ != tag) fail(std::string("expected ") + describe(tag) + ", but found " + describe(tag_));
  return payload_;
}

bool Value::flag() const {
  if (tag_ != 'I') fail(std::string("expected True or False, but found ") + describe(tag_));
  return integer(0, 1) != 0;
}

std::int64_t Value::integer(std::int64_t least, std::int64_t most) const {
  if (payload('I').size() != sizeof(std::int64_t)) fail("an integer takes 8 bytes");
  const auto number = load<std::int64_t>(payload_.data());
  if (number < least || number > most) fail(std::to_string(number) + " is out of range");
  return number;
}

std::string_view Value::text() const {
  if (!is_ascii(payload('S')) && !is_utf8(payload_)) fail("the text is not valid UTF-8, or holds a lone surrogate");
  return payload_;
}

std::pair<Value, Value> Value::pair() const {
  const std::vector<Value> items = list([this](const Value& item) {
    if (item.index_ == 2) fail("expected 2 items, but found more");
    return item;
  });
  if (items.size() != 2) fail("expected 2 items, but found " + std::to_string(items.size()));
  return {items[0], items[1]};
}

std::string Value::path() const {
  if (!parent_) return "";
  const std::string before = parent_->path();
  if (name_.empty()) return before + "[" + std::to_string(index_) + "]";
  return before + (before.empty() ? "" : ".") + std::string(name_.substr(0, 60));
}

void Value::fail(const std::string& cause) const { throw FormatError((parent_ ? path() : "the Spec") + ": " + cause); }

Record::Record(const Value& value) : value_(value) {
  std::string_view rest = value_.payload('R');
  type_ = value_.take(rest, "type", 0).text();
  unread_.reserve(8);
  while (!rest.empty()) {
    if (unread_.size() == kMaxFields) value_.fail("it has too many fields");
    const std::string_view name = value_.take(rest, "field", 0).text();
    unread_.push_back(value_.take(rest, name, 0));
  }
}

Record::Record(const Value& value, std::string_view expected_type) : Record(value) {
  if (type_ != expected_type)
    value_.fail("expected " + std::string(expected_type) + ", but found " + std::string(type_.substr(0, 60)));
}

Value Record::operator[](std::string_view name) {
  const auto found = std::ranges::find(unread_, name, &Value::name_);
  if (found == unread_.end()) value_.fail("the field '" + std::string(name) + "' is missing");
  const Value field = *found;
  unread_.erase(found);
  return field;
}

bool Record::has(std::string_view name) const {
  return std::ranges::find(unread_, name, &Value::name_) != unread_.end();
}

void Record::finish() const {
  if (!unread_.empty()) unread_[0].fail("this field is not known. If a newer vocable wrote it, upgrade.");
}

}  // namespace vocable::packed
