// NVTX ranges and marks, through NVTX_INJECTION64_PATH. It needs no CUPTI, so it serves OpenCL too.
#include <pthread.h>

#include <memory>
#include <unordered_set>

#include "base/utf8.h"
#include "collect/trace/nvtx_abi.h"
#include "collect/trace/ranges.h"

namespace igt {
namespace {

// Domains and registered strings: the handle that the program gets is the text itself.
using Handle = const std::string*;

std::string utf8_of(const wchar_t* wide) {
  std::string text;
  for (; wide != nullptr && *wide != 0 && text.size() < kTextLimit; ++wide) {
    append_utf8(static_cast<uint32_t>(*wide), text);  // NOLINT(bugprone-signed-char-misuse)
  }
  return text;
}

std::string_view text_of(const char* text, std::string& /*storage*/) {
  return text != nullptr ? text : "";
}

std::string_view text_of(const wchar_t* text, std::string& storage) {
  return storage = utf8_of(text);
}

std::string_view text_of(Handle handle) { return handle != nullptr ? *handle : std::string_view(); }

std::string_view text_of(const nvtx::Attributes* event, std::string& storage) {
  if (event == nullptr || event->size < sizeof *event) return {};
  switch (event->message_type) {
    case nvtx::kAscii: return text_of(static_cast<const char*>(event->message), storage);
    case nvtx::kWide: return text_of(static_cast<const wchar_t*>(event->message), storage);
    case nvtx::kRegistered: return text_of(static_cast<Handle>(event->message));
  }
  return {};
}

template <class Text>
void send(RangeAction action, uint64_t id, Handle domain, Text text) {
  guarded([&] {
    std::string storage;
    if (Stream* stream = Stream::get()) {
      send_range(*stream, action, id, text_of(domain), text_of(text, storage));
    }
  });
}

template <class Text>
void mark(Handle domain, Text text) {
  send(RangeAction::kMark, 0, domain, text);
}

template <class Text>
int push(Handle domain, Text text) {
  send(RangeAction::kPush, kNvtxStack, domain, text);
  return nvtx::kDepthNotTracked;
}

int pop(Handle domain) {
  send(RangeAction::kPop, kNvtxStack, domain, "");
  return nvtx::kDepthNotTracked;
}

std::atomic<uint64_t> last_range_id = 0;

template <class Text>
uint64_t start(Handle domain, Text text) {
  const uint64_t id = ++last_range_id;
  send(RangeAction::kStart, id, domain, text);
  return id;
}

void end(Handle /*domain*/, uint64_t id) { send(RangeAction::kEnd, id, nullptr, ""); }

// Handles must outlive a fork, so the child keeps the texts and starts a table of its own.
struct Handles {
  std::mutex mutex;
  std::unordered_set<std::string> texts;
};
std::atomic<Handles*> handles = nullptr;

template <class Text>
Handle intern(Text text) {
  Handle handle = nullptr;
  guarded([&] {
    Handles* table = handles;
    if (table == nullptr) {
      auto fresh = std::make_unique<Handles>();
      if (handles.compare_exchange_strong(table, fresh.get())) table = fresh.release();
    }
    std::string storage;
    const std::lock_guard lock(table->mutex);
    handle = &*table->texts.emplace(text_of(text, storage)).first;
  });
  return handle;
}

template <class Text>
Handle register_string(Handle /*domain*/, Text text) {
  return intern(text);
}

template <auto Function, class... Argument>
auto in_default_domain(Argument... arguments) {
  return Function(nullptr, arguments...);
}

class Module {
 public:
  Module(const nvtx::Callbacks& callbacks, int id) {
    if (callbacks.get_module_table(id, &slots_, &last_) == 0) slots_ = nullptr;
  }

  template <class Function>
  void set(unsigned slot, Function* function) {
    if (slots_ == nullptr || slot > last_ || slots_[slot] == nullptr) return;
    *slots_[slot] = reinterpret_cast<nvtx::Function>(function);
  }

  template <class Text>
  void set_family(unsigned mark_slot, unsigned start_slot, unsigned push_slot) {
    set(mark_slot, in_default_domain<mark<Text>, Text>);
    set(start_slot, in_default_domain<start<Text>, Text>);
    set(push_slot, in_default_domain<push<Text>, Text>);
  }

 private:
  nvtx::Function** slots_ = nullptr;
  unsigned last_ = 0;
};

void install(const nvtx::Callbacks& callbacks) {
  using Event = const nvtx::Attributes*;
  Module core(callbacks, nvtx::kCoreModule);
  core.set_family<Event>(nvtx::kMarkEx, nvtx::kStartEx, nvtx::kPushEx);
  core.set_family<const char*>(nvtx::kMarkA, nvtx::kStartA, nvtx::kPushA);
  core.set_family<const wchar_t*>(nvtx::kMarkW, nvtx::kStartW, nvtx::kPushW);
  core.set(nvtx::kEnd, +[](uint64_t id) { end(nullptr, id); });
  core.set(nvtx::kPop, +[] { return pop(nullptr); });

  Module domains(callbacks, nvtx::kDomainModule);
  domains.set(nvtx::kDomainMark, mark<Event>);
  domains.set(nvtx::kDomainStart, start<Event>);
  domains.set(nvtx::kDomainEnd, end);
  domains.set(nvtx::kDomainPush, push<Event>);
  domains.set(nvtx::kDomainPop, pop);
  domains.set(nvtx::kRegisterStringA, register_string<const char*>);
  domains.set(nvtx::kRegisterStringW, register_string<const wchar_t*>);
  domains.set(nvtx::kCreateDomainA, intern<const char*>);
  domains.set(nvtx::kCreateDomainW, intern<const wchar_t*>);
}

__attribute__((constructor)) void forget_handles_on_fork() {
  pthread_atfork(nullptr, nullptr, [] { handles = nullptr; });
}

}  // namespace
}  // namespace igt

// Called once by each library that uses NVTX.
IGT_EXPORT int InitializeInjectionNvtx2(igt::nvtx::GetExportTable get_table) {
  const auto* callbacks =
      static_cast<const igt::nvtx::Callbacks*>(get_table(igt::nvtx::kCallbackTable));
  if (callbacks == nullptr) return 0;
  igt::install(*callbacks);
  return 1;
}
