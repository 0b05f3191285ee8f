// Texts from any library that speaks Arrow's C data interface, such as pyarrow, polars or pandas.
#pragma once

#include <memory>
#include <vector>

#include "binding/common.h"

namespace vocable::binding {

struct ArrowArray;

class ArrowTexts {
 public:
  // `source` has __arrow_c_array__ or __arrow_c_stream__.
  explicit ArrowTexts(nb::handle source);
  ~ArrowTexts();

  bool are_strings() const { return layout_ != kOther; }
  // Views of the arrays' own bytes, which nobody has checked to be UTF-8. Raises WrongTypeError for a null.
  std::vector<Text> texts() const;

 private:
  enum Layout { kOther, kString, kLargeString, kStringView };
  struct Release {
    void operator()(ArrowArray* array) const;
  };

  Text text_at(const ArrowArray& array, std::int64_t index) const;

  Layout layout_ = kOther;
  std::vector<std::unique_ptr<ArrowArray, Release>> chunks_;
};

}  // namespace vocable::binding
