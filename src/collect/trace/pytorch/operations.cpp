#include "collect/trace/pytorch/operations.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/numbers.h"
#include "collect/runtime/per_process.h"
#include "collect/runtime/thread.h"
#include "collect/trace/pytorch/module_names.h"
#include "collect/trace/pytorch/record_function.h"
#include "stacks/autograd.h"

namespace igt {
namespace {

constexpr const char* kTorchLibrary = "libtorch_cpu.so";

struct Context {
  Phase phase;
  const ModuleName* module;
  const ModuleName* called;  // as in CurrentModule
};

constexpr Context kNoContext{Phase::kOther, nullptr, nullptr};

struct OpenFunction {
  const void* record;
  const char* name;  // null where it is no operator
  Context context;
  uint16_t numbers_end;
  bool is_aten;
  Launches launched;
};

// It has no destructor, since operators may still run while a thread ends.
struct OpenFunctions {
  std::array<OpenFunction, 32> stack;
  std::array<int64_t, 768> numbers;  // their inputs
  size_t depth;
  bool is_naming;

  const OpenFunction* top() const { return depth > 0 ? &stack[depth - 1] : nullptr; }
  const int64_t* numbers_before(size_t i) const {
    return numbers.data() + (i > 0 ? stack[i - 1].numbers_end : 0);
  }
};
thread_local OpenFunctions open_functions;

// Gives the frames of operations ids, and sends each the first time.
class Operations {
 public:
  explicit Operations(Stream& stream) : stream_(stream) {}

  // 0 where there are too many, or the ring is full.
  uint32_t id_of(Context context, const OpenFunctions& open, size_t depth) {
    const std::lock_guard lock(mutex_);
    if (const uint32_t now = stream_.attachments; std::exchange(attachment_, now) != now)
      ids_.clear();
    uint64_t key = mix(mix(1, static_cast<uint64_t>(context.phase)), address_of(context.module));
    const bool has_inputs = ids_.size() < OperationMessage::kIdLimit / 4 * 3;
    for (size_t i = 0; i < depth; ++i) key = key_inside(key, open, i, has_inputs);
    if (const auto known = wholes_.find(key); known != wholes_.end() && !ids_.empty())
      return known->second;
    if (ids_.empty() || wholes_.size() == OperationMessage::kIdLimit) wholes_.clear();
    const auto id = send_all(context, open, depth, has_inputs);
    return id ? wholes_[key] = *id : 0;
  }

  // A backward function has the number of the operator that made it.
  std::atomic<const ModuleName*>& module_of(int64_t sequence) {
    return by_sequence_[static_cast<size_t>(sequence) % by_sequence_.size()];
  }

  ModuleNames modules;

 private:
  static uint64_t key_inside(uint64_t key, const OpenFunctions& open, size_t i, bool has_inputs) {
    if (open.stack[i].name == nullptr) return key;
    key = mix(key, std::hash<std::string_view>()(open.stack[i].name));
    for (const int64_t* each = open.numbers_before(i);
         has_inputs && each != open.numbers_before(i + 1); ++each)
      key = mix(key, static_cast<uint64_t>(*each));
    return key;
  }

  std::optional<uint32_t> send_all(Context context, const OpenFunctions& open, size_t depth,
                                   bool has_inputs) {
    std::optional<uint32_t> id = 0;
    const auto enter = [&](Frame::Kind kind, const std::string& text) {
      if (id && !text.empty()) id = send(*id, kind, text.substr(0, kTextLimit));
    };
    if (context.phase != Phase::kOther)
      enter(Frame::kPhase, kPhaseWords.at(static_cast<size_t>(context.phase)));
    if (context.module != nullptr) enter(Frame::kModule, context.module->model);
    if (context.module != nullptr) enter(Frame::kModule, context.module->path);
    for (size_t i = 0; i < depth; ++i) {
      if (open.stack[i].name == nullptr) continue;
      const auto inputs = RecordFunctions::arguments_in(
          open.numbers_before(i), open.numbers_before(has_inputs ? i + 1 : i));
      enter(Frame::kOperator, std::string(open.stack[i].name) + '\0' + inputs_text(inputs));
    }
    return id;
  }

  std::optional<uint32_t> send(uint32_t parent, Frame::Kind kind, const std::string& text) {
    const uint64_t key = mix(mix(parent + 1, kind), std::hash<std::string>()(text));
    if (const auto known = ids_.find(key); known != ids_.end()) return known->second;
    const auto id = static_cast<uint32_t>(ids_.size() + 1);
    if (id >= OperationMessage::kIdLimit ||
        !stream_.ring.write(Message::kOperation, OperationMessage{id, parent, kind}, text))
      return std::nullopt;
    return ids_[key] = id;
  }

  Stream& stream_;
  std::mutex mutex_;
  uint32_t attachment_ = 0;
  std::unordered_map<uint64_t, uint32_t> ids_, wholes_;  // of one frame, and of a whole operation
  std::vector<std::atomic<const ModuleName*>> by_sequence_ =
      std::vector<std::atomic<const ModuleName*>>(1 << 18);
};

Operations* operations_here() { return of_this_process<Operations>(Stream::if_connected()); }

Context with_module(Context outer, ModuleNames& modules, bool may_take_gil) {
  const CurrentModule now = modules.current(may_take_gil, outer.called);
  if (now.innermost == nullptr) return outer;
  return {outer.phase == Phase::kOther ? Phase::kForward : outer.phase, now.innermost, now.called};
}

// Python calls no module from inside one of ATen's own operators.
Context context_of(Operations& operations, OpenFunctions& open, RecordedRole role,
                   int64_t sequence) {
  Context context = open.top() != nullptr ? open.top()->context : kNoContext;
  if (role.phase == Phase::kBackward) {
    const ModuleName* module =
        sequence >= 0 ? operations.module_of(sequence).load(std::memory_order_relaxed) : nullptr;
    return {role.phase, module, module};
  }
  if (role.phase != Phase::kOther) context.phase = role.phase;
  // Naming can set off Python's garbage collector, and so other operators.
  if ((open.top() == nullptr || !open.top()->is_aten) && !std::exchange(open.is_naming, true)) {
    guarded([&] { context = with_module(context, operations.modules, true); });
    open.is_naming = false;
  }
  if (sequence >= 0 && context.phase != Phase::kBackward)
    operations.module_of(sequence).store(context.module, std::memory_order_relaxed);
  return context;
}

void start_function(const void* record, bool is_scope) {
  guarded([&] {
    OpenFunctions& open = open_functions;
    Operations* operations = operations_here();
    const char* name = RecordFunctions::name_of(record);
    const RecordedRole role = role_of_recorded(name);
    // Another range may end on another thread.
    if (operations == nullptr || (is_scope && role.phase != Phase::kOptimizer)) return;
    const Context context =
        context_of(*operations, open, role, RecordFunctions::sequence_of(record));
    if (open.depth == open.stack.size() || (!role.is_operator && role.phase == Phase::kOther))
      return;
    int64_t* end = open.numbers.data() + (open.numbers_before(open.depth) - open.numbers.data());
    if (role.is_operator && role.phase == Phase::kOther)
      end = RecordFunctions::copy_inputs(record, name, end,
                                         open.numbers.data() + open.numbers.size());
    open.stack[open.depth++] = {record,
                                role.is_operator ? name : nullptr,
                                context,
                                static_cast<uint16_t>(end - open.numbers.data()),
                                starts_with(name, "aten::"),
                                Launches::kNone};
  });
}

void end_function(const void* record) {
  OpenFunctions& open = open_functions;
  for (size_t i = open.depth; i-- > 0;) {
    if (open.stack[i].record == record) return void(open.depth = i);
  }
}

Context current_context(Operations& operations) {
  const OpenFunction* top = open_functions.top();
  const Context outer = top != nullptr ? top->context : kNoContext;
  return top != nullptr && top->is_aten ? outer : with_module(outer, operations.modules, false);
}

// A thread of igt's own has none of the program's dispatch modes, and can wait for PyTorch to load.
struct Installer {
  enum State : uint8_t { kNotStarted, kStarted, kFailed, kOn, kOff };

  void run() {
    pthread_setname_np(pthread_self(), "igt-pytorch");
    bool observes = false;
    guarded([&] {
      observes =
          RecordFunctions::observe(Library(path, RTLD_NOLOAD), {start_function, end_function});
      if (Stream* stream = observes ? nullptr : Stream::if_connected())
        stream->note(
            "igt does not know this release of PyTorch, so --ops has no modules, shapes or FLOPs");
    });
    state = observes ? kOn : kFailed;
  }

  std::string path;
  std::atomic<State> state = kNotStarted;
};

Installer& installer() {
  static auto* const kInstaller = new Installer;
  return *kInstaller;
}

}  // namespace

void follow_pytorch(Stream& stream) {
  std::atomic<Installer::State>& state = installer().state;
  const bool is_wanted = stream.settings.operators && stream.gate.is_wanted();
  if (Installer::State now = is_wanted ? Installer::kOff : Installer::kOn;
      state.compare_exchange_strong(now, is_wanted ? Installer::kOn : Installer::kOff))
    return RecordFunctions::enable(is_wanted);
  if (!is_wanted || state != Installer::kNotStarted) return;
  for (const std::string& path : loaded_libraries()) {
    Installer::State now = Installer::kNotStarted;
    if (file_name(path) != kTorchLibrary ||
        !state.compare_exchange_strong(now, Installer::kStarted))
      continue;
    installer().path = path;
    if (start_thread(installer()))
      wait_until([&] { return state != Installer::kStarted; }, kSecond / 2, kMillisecond);
  }
}

Operation operation_of_launch(Stream& stream) {
  Operations* operations =
      installer().state == Installer::kOn ? of_this_process<Operations>(&stream) : nullptr;
  if (operations == nullptr) return {};
  OpenFunctions& open = open_functions;
  return {operations->id_of(current_context(*operations), open, open.depth),
          open_operators(open.stack.data(), open.stack.data() + open.depth, Work::kOpensOwn)};
}

uint32_t current_module(Stream& stream) {
  Operations* operations =
      installer().state == Installer::kOn ? of_this_process<Operations>(&stream) : nullptr;
  return operations != nullptr ? operations->id_of(current_context(*operations), open_functions, 0)
                               : 0;
}

}  // namespace igt
