#pragma once

#include <dlfcn.h>

#include "base/strings.h"
#include "stacks/python_reader.h"

namespace igt {

// Null where the process has no such function of Python's.
template <class Function>
Function* python_function(const char* name) {
  auto* found = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  if (found == nullptr) dlerror();  // or the program would find igt's failure there
  return found;
}

// With the GIL, in a namespace of its own, which is kept. The program never hears of an exception.
inline bool run_python(const std::string& source) {
  constexpr int kFileInput = 257;  // Python's Py_file_input
  auto* const new_dictionary = python_function<void*()>("PyDict_New");
  auto* const run_string =
      python_function<void*(const char*, int, void*, void*, void*)>("PyRun_StringFlags");
  auto* const clear_error = python_function<void()>("PyErr_Clear");
  if (new_dictionary == nullptr || run_string == nullptr || clear_error == nullptr) return false;
  void* const names = new_dictionary();
  const bool ran =
      names != nullptr && run_string(source.c_str(), kFileInput, names, names, nullptr) != nullptr;
  if (!ran) clear_error();
  return ran;
}

// The interpreter that this process runs, where it is one that igt can read.
class Interpreter {
 public:
  Interpreter() {
    auto* version = python_function<const char*()>("Py_GetVersion");
    const std::string text = version != nullptr ? version() : "";
    if (starts_with(text, "3.") && !contains(text, "free-threading") && is_running_ != nullptr &&
        own_state_ != nullptr) {
      reader = PythonReader::of_version(static_cast<int>(std::strtol(&text[2], nullptr, 10)));
    }
    is_unknown = !text.empty() && !reader;
  }

  // 0 for a thread that has run no Python, and for all once the interpreter frees their states.
  uint64_t own_state() const {
    return reader && is_running_() != 0 ? reinterpret_cast<uint64_t>(own_state_()) : 0;
  }

  std::optional<PythonReader> reader;
  bool is_unknown = false;

 private:
  int (*const is_running_)() = python_function<int()>("Py_IsInitialized");
  void* (*const own_state_)() = python_function<void*()>("PyGILState_GetThisThreadState");
};

inline const Interpreter& interpreter() {
  static const Interpreter kFound;
  return kFound;
}

}  // namespace igt
