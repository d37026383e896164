#include "collect/trace/pytorch/module_names.h"

#include "base/numbers.h"
#include "collect/runtime/interpreter.h"
#include "collect/trace/pytorch/compiled_layers.h"

namespace igt {
namespace {

constexpr size_t kModuleNamesKept = 1 << 17, kCodesKept = 1 << 16, kLongestModulePath = 1000;

// The same in every CPython that igt reads.
constexpr uint64_t kTypeOfObject = 8, kNameOfType = 24, kReferentOfWeakReference = 16;

// None of these runs code of the program's.
struct PythonApi {
  int (*take_gil)() = python_function<int()>("PyGILState_Ensure");
  void (*give_gil)(int) = python_function<void(int)>("PyGILState_Release");
  void (*take_error)(void**, void**,
                     void**) = python_function<void(void**, void**, void**)>("PyErr_Fetch");
  void (*set_error)(void*, void*,
                    void*) = python_function<void(void*, void*, void*)>("PyErr_Restore");
  void (*clear_error)() = python_function<void()>("PyErr_Clear");
  void (*release)(void*) = python_function<void(void*)>("Py_DecRef");
  void* (*attributes_of)(uint64_t, void*) =
      python_function<void*(uint64_t, void*)>("PyObject_GenericGetDict");
  void* (*item)(void*,
                const char*) = python_function<void*(void*, const char*)>("PyDict_GetItemString");
  int (*next_item)(void*, ssize_t*, void**, uint64_t*) =
      python_function<int(void*, ssize_t*, void**, uint64_t*)>("PyDict_Next");
  const char* (*text_of)(void*) = python_function<const char*(void*)>("PyUnicode_AsUTF8");
  void* (*weak_reference)(uint64_t,
                          void*) = python_function<void*(uint64_t, void*)>("PyWeakref_NewRef");

  bool is_whole() const {
    return take_gil != nullptr && give_gil != nullptr && take_error != nullptr &&
           set_error != nullptr && clear_error != nullptr && release != nullptr &&
           attributes_of != nullptr && item != nullptr && next_item != nullptr &&
           text_of != nullptr && weak_reference != nullptr;
  }
};

const PythonApi& python_api() {
  static const PythonApi kApi;
  return kApi;
}

// It leaves the thread's pending exception as it was.
class WithGil {
 public:
  WithGil() : state_(python_api().take_gil()) { python_api().take_error(&type_, &value_, &trace_); }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() {
    python_api().set_error(type_, value_, trace_);
    python_api().give_gil(state_);
  }

 private:
  int state_;
  void *type_ = nullptr, *value_ = nullptr, *trace_ = nullptr;
};

std::string class_of(uint64_t object) {
  const ProcessMemory memory = ProcessMemory::unchecked();
  return memory.get<const char*>(memory.get(object + kTypeOfObject) + kNameOfType);
}

std::vector<std::pair<std::string, uint64_t>> children_of(uint64_t module) {
  const PythonApi& api = python_api();
  std::vector<std::pair<std::string, uint64_t>> children;
  void* const attributes = api.attributes_of(module, nullptr);
  void* const modules = attributes != nullptr ? api.item(attributes, "_modules") : nullptr;
  void* key = nullptr;
  uint64_t child = 0;
  for (ssize_t place = 0;
       modules != nullptr && api.next_item(modules, &place, &key, &child) != 0;) {
    if (const char* name = api.text_of(key)) children.emplace_back(name, child);
  }
  api.release(attributes);
  api.clear_error();
  return children;
}

// torch.compile and DistributedDataParallel wrap a model, and are no part of its names.
bool only_wraps(uint64_t module) {
  const std::string name = class_of(module);
  return name == "OptimizedModule" || name == "DistributedDataParallel";
}

ModuleName child_name(const ModuleName& parent, const std::string& name) {
  return {parent.model, parent.path.empty() ? name : parent.path + "." + name};
}

}  // namespace

ModuleNames::Code ModuleNames::kind_of(const PythonPlace& place) {
  auto& [identity, kind] = recent_codes_[place.identity % recent_codes_.size()];
  if (std::exchange(identity, place.identity) == place.identity) return kind;
  if (codes_.size() == kCodesKept) codes_.clear();
  const auto [known, is_new] = codes_.try_emplace(place.identity, Code::kOther);
  const auto frame =
      is_new ? interpreter().reader->describe(ProcessMemory::unchecked(), place) : std::nullopt;
  if (!frame) return kind = known->second;
  if (ends_with(frame->function, "_wrapped_call_impl") &&
      ends_with(frame->file, "nn/modules/module.py")) {
    known->second = Code::kModuleCall;
  } else if (ends_with(frame->file, "_dynamo/symbolic_convert.py")) {
    known->second = Code::kCompiler;
  } else if (is_compiled_file(frame->file)) {
    known->second = Code::kCompiled;
  }
  return kind = known->second;
}

const ModuleName* ModuleNames::layer_of(const PythonPlace& compiled, const ModuleName* called) {
  const uint64_t learnt = compiled_lines_learnt();
  if (std::exchange(lines_learnt_, learnt) != learnt) layers_.clear();
  const uint64_t key =
      mix(mix(compiled.identity, static_cast<uint64_t>(compiled.byte_offset)), address_of(called));
  const auto [known, is_new] = layers_.try_emplace(key, called);
  const auto frame =
      is_new ? interpreter().reader->describe(ProcessMemory::unchecked(), compiled) : std::nullopt;
  const auto layer = frame ? layer_at(*frame) : std::nullopt;
  if (layer && !layer->model.empty()) {
    known->second = &*names_.insert({layer->model, layer->path}).first;
  } else if (layer && !layer->path.empty() && called != nullptr) {
    known->second = &*names_.insert(child_name(*called, layer->path)).first;
  }
  return known->second;
}

const ModuleName* ModuleNames::name_of(uint64_t module) const {
  const auto known = modules_.find(module);
  if (known == modules_.end()) return nullptr;
  const uint64_t reference = address_of(known->second.weak_reference);
  const bool lives = ProcessMemory::unchecked().get(reference + kReferentOfWeakReference) == module;
  return lives ? known->second.name : nullptr;
}

CurrentModule ModuleNames::current(bool may_take_gil, const ModuleName* outer) {
  const Interpreter& python = interpreter();
  const uint64_t state = python.own_state();
  if (state == 0 || !python.reader) return {};
  std::vector<uint64_t> modules;  // the innermost first
  std::optional<PythonPlace> compiled;
  const ModuleName* called = nullptr;
  bool has_new = false, meets_compiler = false;
  std::unique_lock lock(mutex_);
  python.reader->walk(ProcessMemory::unchecked(), state, places_);
  for (const PythonPlace& place : places_) {
    const Code code = kind_of(place);
    meets_compiler |= code == Code::kCompiler && !follows_compiler_;
    if (code == Code::kCompiled && !compiled && modules.empty()) compiled = place;
    const uint64_t module = code == Code::kModuleCall ? python.reader->first_argument(place) : 0;
    if (module == 0) continue;
    modules.push_back(module);
    const ModuleName* name = name_of(module);
    has_new |= name == nullptr && names_.size() < kModuleNamesKept;
    if (called == nullptr) called = name;
  }
  if ((has_new || meets_compiler) && may_take_gil && python_api().is_whole()) {
    follows_compiler_ |= meets_compiler;
    lock.unlock();
    {
      const WithGil gil;
      if (meets_compiler) follow_compiler();
      called = learn(modules);
    }
    lock.lock();
  }
  if (!compiled) return {called, called};
  if (called == nullptr) called = outer;
  return {called, layer_of(*compiled, called)};
}

// One that is in no tree, as where forward() makes it, is named by its class.
const ModuleName* ModuleNames::learn(const std::vector<uint64_t>& modules) {
  forget_freed();
  const auto known_name = [&](uint64_t module) {
    const std::lock_guard lock(mutex_);
    return name_of(module);
  };
  const ModuleName* outer = nullptr;
  for (auto module = modules.rbegin(); module != modules.rend(); ++module) {
    if (known_name(*module) == nullptr) {
      std::set<uint64_t> seen;
      learn_tree(*module,
                 outer != nullptr ? child_name(*outer, class_of(*module))
                                  : ModuleName{model_name(*module), ""},
                 seen);
    }
    if (const ModuleName* name = known_name(*module)) outer = name;
  }
  return outer;
}

// A second model of the same class, as in distillation, gets a number.
std::string ModuleNames::model_name(uint64_t module) {
  auto children = children_of(module);
  for (; only_wraps(module) && children.size() == 1; children = children_of(module))
    module = children[0].second;
  const std::string base = class_of(module);
  const std::lock_guard lock(mutex_);
  if (const ModuleName* known = name_of(module)) return known->model;
  std::set<std::string> taken;
  for (const auto& [other, known] : modules_) {
    if (!children.empty() && known.name->path.empty() && name_of(other) != nullptr)
      taken.insert(known.name->model);
  }
  std::string name = base;
  for (int number = 2; taken.count(name) != 0; ++number) name = base + "#" + std::to_string(number);
  return name;
}

void ModuleNames::learn_tree(uint64_t module, const ModuleName& name, std::set<uint64_t>& seen) {
  if (!seen.insert(module).second || name.path.size() > kLongestModulePath) return;
  void* reference = python_api().weak_reference(module, nullptr);
  if (reference == nullptr) return python_api().clear_error();  // a child may be None
  {
    const std::lock_guard lock(mutex_);
    Known& known = modules_[module];
    known.name = &*names_.insert(name).first;
    std::swap(known.weak_reference, reference);
  }
  python_api().release(reference);
  for (const auto& [attribute, child] : children_of(module))
    learn_tree(child, only_wraps(module) ? name : child_name(name, attribute), seen);
}

void ModuleNames::forget_freed() {
  const std::lock_guard lock(mutex_);
  if (modules_.size() < forget_at_) return;
  for (auto each = modules_.begin(); each != modules_.end();) {
    const bool lives = name_of(each->first) != nullptr;
    if (!lives) python_api().release(each->second.weak_reference);
    each = lives ? std::next(each) : modules_.erase(each);
  }
  forget_at_ = 2 * modules_.size() + 1;
}

}  // namespace igt
