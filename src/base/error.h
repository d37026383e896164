#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace igt {

// What failed and on what, with what the user can do about it.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& what, std::string fix = {})
      : std::runtime_error(what), fix_(std::move(fix)) {}
  const std::string& fix() const { return fix_; }

 private:
  std::string fix_;
};

inline std::string errno_text(int code = errno) { return std::generic_category().message(code); }

inline Error errno_error(const std::string& what, std::string fix = {}) {
  return Error(what + ": " + errno_text(), std::move(fix));
}

}  // namespace igt
