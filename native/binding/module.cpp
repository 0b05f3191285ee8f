#include "base/errors.h"
#include "binding/common.h"

NB_MODULE(_core, module) {
  using namespace vocable::binding;
  nb::set_leak_warnings(false);  // a tokenizer in a module's globals rightly outlives the check
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const vocable::Error&) {
      set_error();
    }
  });
  bind_spec(module);
  bind_rows(module);
  bind_layout(module);
  bind_encoder(module);
  bind_decoder(module);
  bind_hotwords(module);
  bind_nbest(module);
  bind_corpus(module);
  bind_reports(module);
  bind_align(module);
  bind_transcript(module);
  bind_subtitles(module);
  bind_search(module);
  bind_training(module);
}
