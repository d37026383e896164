#include "stacks/line_program.h"

#include "base/bytes.h"

namespace igt {
namespace {

enum Opcode : uint8_t {
  kExtended,
  kCopy,
  kAdvance,
  kAdvanceLine,
  kSetFile,
  kAdvanceByConstant = 8,
  kAdvanceFixed
};
enum Extended : uint8_t { kEndSequence = 1, kSetAddress, kInlinedCall = 0x90, kSetFunctionName };

uint64_t read_number(ByteReader& reader, bool is_signed = false) {
  uint64_t value = 0;
  for (int shift = 0; shift < 63;) {
    const auto byte = reader.read<uint8_t>();
    value |= uint64_t{byte & 0x7FU} << shift;
    shift += 7;
    if (byte < 0x80) return is_signed && byte >= 0x40 ? value | UINT64_MAX << shift : value;
  }
  // The tenth byte has only the top bit.
  return value | uint64_t{reader.read<uint8_t>()} << 63;
}

std::string read_text(ByteReader& reader) {
  const std::string_view text = reader.take(reader.rest().find('\0'));
  reader.take(1);
  return std::string(text);
}

class Program {
 public:
  Program(LineTable& table, std::string_view unit) : table_(table), code_(unit) {
    const auto version = code_.read<uint16_t>();
    if (version > 4) throw Error("its line table is of a later DWARF");
    ByteReader header(code_.take(code_.read<uint32_t>()));
    step_ = header.read<uint8_t>();
    header.take(version == 4 ? 2 : 1);
    line_base_ = header.read<int8_t>();  // NOLINT(bugprone-signed-char-misuse)
    line_range_ = std::max<uint32_t>(header.read<uint8_t>(), 1);
    operands_ = header.take(header.read<uint8_t>() - 1);
    read_files(header);
    if (header.rest().size() >= sizeof names_at_) names_at_ = header.read<uint32_t>();
  }

  void run() {
    begin_sequence();
    while (!code_.rest().empty()) step(code_.read<uint8_t>());
  }

 private:
  void read_files(ByteReader& header) {
    std::vector<std::string> folders{""};
    for (std::string name; !(name = read_text(header)).empty();) folders.push_back(name + "/");
    for (std::string name; !(name = read_text(header)).empty();) {
      const std::string& folder = folders.at(read_number(header));
      table_.files.push_back(name[0] == '/' ? name : folder + name);
      read_number(header);
      read_number(header);
    }
  }

  void begin_sequence() {
    row_ = {0, files_before_ + 1, 1, 0, 0};
    rows_before_ = table_.rows.size();
  }

  void step(uint8_t opcode) {
    const auto first_special = static_cast<uint32_t>(operands_.size() + 1);
    if (opcode >= first_special) {
      row_.address += step_ * ((opcode - first_special) / line_range_);
      row_.line += line_base_ + (opcode - first_special) % line_range_;
      return table_.rows.push_back(row_);
    }
    switch (opcode) {
      case kExtended: return extended(ByteReader(code_.take(read_number(code_))));
      case kCopy: return table_.rows.push_back(row_);
      case kAdvance: row_.address += step_ * read_number(code_); return;
      case kAdvanceLine: row_.line += read_number(code_, true); return;
      case kSetFile: row_.file = files_before_ + read_number(code_); return;
      case kAdvanceByConstant:
        row_.address += step_ * ((255 - first_special) / line_range_);
        return;
      case kAdvanceFixed: row_.address += code_.read<uint16_t>(); return;
      default:
        for (char left = operands_[opcode - 1]; left > 0; --left) read_number(code_);
    }
  }

  void extended(ByteReader operation) {
    switch (operation.read<uint8_t>()) {
      case kEndSequence: table_.rows.push_back({row_.address, 0, 0, 0, 0}); return begin_sequence();
      case kSetAddress: row_.address = operation.read<uint64_t>(); return;
      case kInlinedCall: {
        const uint64_t caller = read_number(operation);
        const bool exists = caller != 0 && caller <= table_.rows.size() - rows_before_;
        row_.caller = exists ? rows_before_ + caller : 0;
        [[fallthrough]];
      }
      case kSetFunctionName: row_.name = names_at_ + read_number(operation); return;
      default: return;
    }
  }

  LineTable& table_;
  ByteReader code_;
  const uint32_t files_before_ = table_.files.size() - 1;
  size_t rows_before_ = 0;
  uint64_t step_ = 1;
  int32_t line_base_ = 0;
  uint32_t line_range_ = 1, names_at_ = 0;
  std::string_view operands_;  // how many each opcode has
  LineTable::Row row_;
};

}  // namespace

LineTable run_line_programs(std::string_view section) {
  LineTable table;
  for (ByteReader units(section); !units.rest().empty();) {
    Program(table, units.take(units.read<uint32_t>())).run();
  }
  return table;
}

}  // namespace igt
