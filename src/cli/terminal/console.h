#pragma once

#include <exception>
#include <string_view>

#include "present/render.h"

namespace igt {

// Width and colour, where `fd` is a terminal.
TextOptions text_options_for(int fd);

// One line on standard error.
void print_notice(std::string_view text);

// To standard output. Throws where that fails.
void print_result(std::string_view text);

void print_error(const std::exception& error);

// Keeps descriptors 0 to 2 taken, so that no file of igt's becomes a closed standard stream.
void reserve_standard_streams();

}  // namespace igt
