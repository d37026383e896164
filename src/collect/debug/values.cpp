#include "collect/debug/values.h"

#include <sys/syscall.h>

#include <cinttypes>
#include <cstring>

#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"

namespace igt::debug {
namespace {

constexpr size_t kElementsShown = 16;
constexpr size_t kTextShown = 400;
constexpr const char* kUnreadable = "<unreadable>";

template <class Number>
std::string printed(const char* format, Number number) {
  std::array<char, 48> text{};
  std::snprintf(text.data(), text.size(), format, number);
  return text.data();
}

std::string hex(uint64_t value) { return printed("0x%" PRIx64, value); }

// With the fewest digits that give the same number back.
template <class Real>
std::string real_text(uint64_t bits) {
  Real value{};
  std::memcpy(&value, &bits, sizeof value);
  std::string text;
  for (const char* format : {"%.6g", "%.9g", "%.15g", "%.17g"}) {
    text = printed(format, static_cast<double>(value));
    if (static_cast<Real>(std::strtod(text.c_str(), nullptr)) == value) break;
  }
  return text;
}

uint64_t word_in(std::string_view bytes) {
  uint64_t word = 0;
  bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
  return word;
}

}  // namespace

bool Declaration::is_output() const { return contains(type, "*") && !contains(type, "const"); }

std::string Declaration::bare_type() const {
  std::string_view text = type;
  for (const std::string_view word : {"const ", "enum ", "struct "}) {
    if (starts_with(text, word)) text.remove_prefix(word.size());
  }
  return std::string(text.substr(0, text.find('*')));
}

Declaration parse_declaration(std::string_view text, Layout layout, size_t offset) {
  text = trim(text);
  const size_t name_start = text.find_last_of(" *") + 1;
  std::string type;
  for (const char c : trim(text.substr(0, name_start))) {
    if (c == '*' && ends_with(type, " ")) type.pop_back();
    type += c;
  }
  return {type, std::string(text.substr(name_start)), layout, offset};
}

Scalar scalar_named(std::string_view type) {
  static constexpr std::pair<const char*, Scalar> kTypes[] = {
      {",bool,uchar,unsigned char,", scalar_of<uint8_t>()},
      {",char,signed char,", scalar_of<int8_t>()},
      {",short,", scalar_of<int16_t>()},
      {",ushort,unsigned short,", scalar_of<uint16_t>()},
      {",int,", scalar_of<int32_t>()},
      {",uint,unsigned int,", scalar_of<uint32_t>()},
      {",long,long long,", scalar_of<int64_t>()},
      {",ulong,unsigned long,unsigned long long,", scalar_of<uint64_t>()},
      {",float,", scalar_of<float>()},
      {",double,", scalar_of<double>()}};
  if (ends_with(type, "*") || ends_with(type, "* restrict")) return scalar_of<void*>();
  for (const auto& [names, scalar] : kTypes) {
    if (contains(names, "," + std::string(type) + ",")) return scalar;
  }
  return {};
}

// The kernel does the reading, and fails where the program would crash.
std::optional<std::string> bytes_at(uint64_t address, size_t count) {
  constexpr size_t kPipeHolds = 4096;
  std::string bytes(std::min(count, kPipeHolds), '\0');
  const auto size = static_cast<ssize_t>(bytes.size());
  const Pipe pipe = make_pipe();
  const bool is_read = syscall(SYS_write, pipe.write.get(), address, size) == size &&
                       read(pipe.read.get(), bytes.data(), bytes.size()) == size;
  return is_read ? std::optional(bytes) : std::nullopt;
}

std::optional<uint64_t> word_at(uint64_t address, size_t bytes) {
  const auto found = bytes_at(address, bytes);
  return found ? std::optional(word_in(*found)) : std::nullopt;
}

std::string in_quotes(std::string_view text) {
  return '"' + std::string(text.substr(0, kTextShown)) +
         (text.size() > kTextShown ? "\"..." : "\"");
}

std::string ValueWriter::address(uint64_t value) const {
  if (value == 0) return "NULL";
  const std::string label = objects_.label_of(value);
  return label.empty() ? hex(value) : hex(value) + " (" + label + ")";
}

std::string ValueWriter::constant(const std::string& type, uint64_t value) const {
  const std::string key = "\n" + type + " ";
  std::vector<std::string> names;
  uint64_t unnamed = value;
  for (size_t at = constants_.find(key); at != std::string::npos; at = constants_.find(key, at)) {
    at += key.size();
    const auto words = split(constants_.substr(at, constants_.find('\n', at) - at), ' ');
    const uint64_t known = std::strtoull(words.at(1).c_str(), nullptr, 0);
    if (known == value) return words[0];
    if (words.at(2) != "bits" || known == 0 || (unnamed & known) != known) continue;
    names.push_back(words[0]);
    unnamed &= ~known;
  }
  if (!names.empty() && unnamed != 0) names.push_back(hex(unnamed));
  return join(names, " | ");
}

std::string ValueWriter::scalar(const std::string& type, Scalar scalar, uint64_t bits) const {
  if (scalar.kind == Scalar::kAddress || type == "CUdeviceptr") return address(bits);
  if (scalar.kind == Scalar::kReal) {
    return scalar.bytes == sizeof(float) ? real_text<float>(bits) : real_text<double>(bits);
  }
  if (std::string name = type.empty() ? "" : constant(type, bits); !name.empty()) return name;
  if (scalar.kind == Scalar::kUnsigned) return std::to_string(bits);
  const int spare = 64 - 8 * scalar.bytes;
  return std::to_string(static_cast<int64_t>(bits << spare) >> spare);
}

std::string ValueWriter::scalar_at(const std::string& type, Scalar kind, uint64_t place) const {
  const auto bits = word_at(place, kind.bytes);
  return bits ? scalar(type, kind, *bits) : kUnreadable;
}

std::string ValueWriter::list_at(const std::string& type, Scalar scalar, uint64_t place,
                                 size_t count) const {
  std::vector<std::string> elements;
  for (size_t i = 0; i < std::min(count, kElementsShown); ++i) {
    elements.push_back(scalar_at(type, scalar, place + i * scalar.bytes));
    if (elements.back() == kUnreadable) return address(place) + " " + kUnreadable;
  }
  if (count > kElementsShown) elements.emplace_back("...");
  return "{" + join(elements, ", ") + "}";
}

std::string ValueWriter::raw(std::string_view bytes, size_t size) const {
  const uint64_t word = word_in(bytes);
  if (size == sizeof word && !objects_.label_of(word).empty()) return address(word);
  if (size == sizeof(uint32_t) || size == sizeof word) {
    return hex(word) + " (" + scalar("", {Scalar::kSigned, static_cast<uint8_t>(size)}, word) +
           " if an integer)";
  }
  std::string text = std::to_string(size) + " bytes:";
  bytes = bytes.substr(0, kRawBytesShown);
  for (const char byte : bytes) text += printed(" %02x", static_cast<unsigned char>(byte));
  return size > bytes.size() ? text + " ..." : text;
}

std::string ValueWriter::raw_at(uint64_t place, size_t size) const {
  const auto bytes = bytes_at(place, std::min(size, kRawBytesShown));
  return bytes ? raw(*bytes, size) : kUnreadable;
}

std::string ValueWriter::value_at(const Declaration& declared, uint64_t place,
                                  bool succeeded) const {
  const auto [own, pointee] = declared.layout;
  const auto bits = word_at(place, own.bytes);
  if (!bits) return kUnreadable;
  const std::string type = declared.bare_type();
  if (*bits != 0 && (declared.type == "const char*" || (declared.type == "char*" && succeeded))) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto text = text_if_readable(reinterpret_cast<const char*>(*bits), kTextLimit);
    return text ? in_quotes(*text) : address(*bits) + " " + kUnreadable;
  }
  if (*bits != 0 && succeeded && declared.is_output() && pointee.kind != Scalar::kOther) {
    return address(*bits) + " -> " + scalar_at(type, pointee, *bits);
  }
  return scalar(type, own, *bits);
}

}  // namespace igt::debug
