// RapidCheck behind plain functions, so that only one file pays to compile it. A property draws
// its values as it goes, and a failure is shrunk and printed with the way to reproduce it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace igt {

// Fails the current test unless `property` holds for every case tried.
void for_all(const std::function<void()>& property);

// These work only inside a property. Bounds are inclusive.
int64_t any_between(int64_t low, int64_t high);
size_t any_index(size_t count);
uint64_t any_bits();
int64_t any_of_width(int bits);  // not negative; each magnitude is as likely as the next
std::string any_bytes();
std::string any_text();  // ASCII, Chinese, marks, controls, quotes and broken UTF-8

void hold(bool condition, const char* text, int line);
#define HOLDS(...) ::igt::hold((__VA_ARGS__), #__VA_ARGS__, __LINE__)

}  // namespace igt
