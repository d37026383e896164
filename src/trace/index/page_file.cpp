#include "trace/index/page_file.h"

#include <sys/sendfile.h>

#include <array>
#include <cstring>
#include <protozero/varint.hpp>

#include "base/error.h"
#include "base/scratch.h"
#include "format/chunk.h"

namespace igt {
namespace {

constexpr size_t kMostEntryBytes = 6 * protozero::max_varint_length + sizeof(double);
constexpr size_t kLeavesInPart = kPartEntries / kLeafEntries;
constexpr size_t kBytesHeldBack = 1 << 20;

struct Leaf {
  LodNode all;
  uint64_t offset;  // of its entries in the page
};

size_t leaves_for(int64_t entries) { return (entries + kLeafEntries - 1) / kLeafEntries; }

void put(char*& to, uint64_t number) { to += protozero::add_varint_to_buffer(to, number); }

void put_change(char*& to, int64_t before, int64_t after) {
  put(to, protozero::encode_zigzag64(after - before));
}

void put_entry(char*& to, const Datum& before, const Datum& entry) {
  const bool has_own_value = entry.value != static_cast<double>(entry.duration_ns);
  put_change(to, before.start_ns, entry.start_ns);
  put(to, static_cast<uint64_t>(entry.duration_ns) << 1 | (has_own_value ? 1 : 0));
  put(to, entry.name);
  put_change(to, before.correlation, entry.correlation);
  put_change(to, before.batch, entry.batch);
  put_change(to, before.row, entry.row);
  if (!has_own_value) return;
  std::memcpy(to, &entry.value, sizeof entry.value);
  to += sizeof entry.value;
}

template <class Visit>
void for_each_in_leaf(const Leaf& leaf, const std::string& page, Visit visit) {
  const char* at = page.data() + leaf.offset;
  const auto number = [&] { return protozero::decode_varint(&at, page.data() + page.size()); };
  const auto change = [&] { return protozero::decode_zigzag64(number()); };
  Datum entry;
  for (int64_t i = 0; i < leaf.all.count; ++i) {
    entry.start_ns += change();
    const uint64_t duration = number();
    entry.duration_ns = static_cast<int64_t>(duration >> 1);
    entry.value = static_cast<double>(entry.duration_ns);
    entry.name = static_cast<uint32_t>(number());
    entry.correlation += static_cast<uint32_t>(change());
    entry.batch += static_cast<uint32_t>(change());
    entry.row += static_cast<uint32_t>(change());
    if ((duration & 1) != 0) {
      std::memcpy(&entry.value, at, sizeof entry.value);
      at += sizeof entry.value;
    }
    visit(entry);
  }
}

Leaf leaf_at(const std::string& page, size_t number) {
  Leaf leaf{};
  std::memcpy(&leaf, page.data() + number * sizeof leaf, sizeof leaf);
  return leaf;
}

}  // namespace

PageFile::PageFile() : file_(scratch_file()) {}

Page PageFile::write(const Datum* entries, size_t count) {
  std::array<char, kPageEntries*(kMostEntryBytes + sizeof(Leaf) / kLeafEntries + 1)> bytes;
  Page page;
  const size_t leaves = leaves_for(static_cast<int64_t>(count));
  char* to = bytes.data() + leaves * sizeof(Leaf);
  for (size_t number = 0; number < leaves; ++number) {
    Leaf leaf{{}, static_cast<uint64_t>(to - bytes.data())};
    Datum before;
    for (size_t i = number * kLeafEntries; i < std::min(count, (number + 1) * kLeafEntries); ++i) {
      const Datum& entry = entries[i];
      put_entry(to, std::exchange(before, entry), entry);
      leaf.all.merge(LodNode::of(entry, 0));
      add_name(page.names, entry.name);
      if (entry.correlation == 0) continue;
      page.first_correlation = std::min(page.first_correlation, entry.correlation);
      page.last_correlation = std::max(page.last_correlation, entry.correlation);
    }
    std::memcpy(bytes.data() + number * sizeof leaf, &leaf, sizeof leaf);
    page.parts[number / kLeavesInPart].merge(leaf.all);
    page.all.merge(leaf.all);
  }
  page.last_start_ns = entries[count - 1].start_ns;
  page.offset = flushed_bytes_ + waiting_.size();
  page.bytes = static_cast<uint32_t>(to - bytes.data());
  page.checksum = checksum_of({bytes.data(), page.bytes});
  if (waiting_.append(bytes.data(), page.bytes).size() >= kBytesHeldBack) flush();
  return page;
}

void PageFile::flush() {
  write_scratch(file_.get(), waiting_);
  flushed_bytes_ += waiting_.size();
  waiting_.clear();
}

bool PageFile::copy_to(int fd) const {
  for (off_t at = 0; static_cast<uint64_t>(at) < flushed_bytes_;) {
    if (sendfile(fd, file_.get(), &at, flushed_bytes_ - at) <= 0) return false;
  }
  return true;
}

std::string PageFile::read(const Page& page) const {
  std::string text = read_at(file_.get(), page.offset, page.bytes);
  if (checksum_of(text) != page.checksum) {
    throw Error("the index of the trace is damaged",
                "Delete " + cache_folder("views") + ", and start igt view again.");
  }
  return text;
}

std::vector<Datum> PageFile::entries(const Page& page) const {
  const std::string bytes = read(page);
  std::vector<Datum> all;
  all.reserve(page.all.count);
  for (size_t number = 0; number < leaves_for(page.all.count); ++number)
    for_each_in_leaf(leaf_at(bytes, number), bytes,
                     [&](const Datum& each) { all.push_back(each); });
  return all;
}

void PageFile::add_nodes(const Page& page, const Window& window,
                         std::vector<LodNode>& nodes) const {
  std::string bytes;
  for (size_t part = 0; part < page.parts.size(); ++part) {
    if (take_whole(nodes, page.parts[part], window)) continue;
    if (bytes.empty()) bytes = read(page);
    for (size_t i = 0; i < leaves_for(page.parts[part].count); ++i) {
      const Leaf leaf = leaf_at(bytes, part * kLeavesInPart + i);
      if (take_whole(nodes, leaf.all, window)) continue;
      for_each_in_leaf(leaf, bytes, [&](const Datum& entry) {
        const LodNode one = LodNode::of(entry, 0);
        if (window.meets(one)) add_node(nodes, one, window.grain_ns);
      });
    }
  }
}

}  // namespace igt
