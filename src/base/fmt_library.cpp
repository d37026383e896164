// The distributions ship fmt as headers and a shared library, and igt links nothing shared. Its
// header-only mode would compile the whole formatter in each file, so that is done here alone.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace igt {

// Taking their addresses makes the compiler emit the functions that other files call.
extern const auto kFmtFunctions =
    std::tuple(static_cast<std::string (*)(fmt::string_view, fmt::format_args)>(fmt::vformat),
               static_cast<void (*)(fmt::string_view, fmt::format_args)>(fmt::vprint),
               &fmt::detail::throw_format_error, &fmt::detail::assert_fail);

}  // namespace igt
