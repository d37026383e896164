#include "gpu/containers/unpack.h"

#include <fmt/core.h>
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include <array>

namespace igt {

bool Unpacker::fill(Packing packing, std::string_view stored, size_t size) {
  if (packing == Packing::kLz4) {
    return stored.size() <= LZ4_MAX_INPUT_SIZE &&
           LZ4_decompress_safe(stored.data(), buffer_.get(), static_cast<int>(stored.size()),
                               static_cast<int>(size)) == static_cast<int>(size);
  }
  if (packing == Packing::kZlib) {
    uLongf got = size;
    return uncompress(reinterpret_cast<Bytef*>(buffer_.get()), &got,
                      reinterpret_cast<const Bytef*>(stored.data()), stored.size()) == Z_OK &&
           got == size;
  }
  if (!zstd_) zstd_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!zstd_) throw std::bad_alloc();
  return ZSTD_decompressDCtx(zstd_.get(), buffer_.get(), size, stored.data(), stored.size()) ==
         size;
}

std::string_view Unpacker::unpack(const Member& member, std::string_view file) {
  const std::string_view stored = piece_of(file, member.offset, member.bytes, "a member");
  if (member.packing == Packing::kPlain) return stored;
  const uint64_t size = member.unpacked_bytes;
  if (size > kMemberByteLimit) {
    throw DamageError(
        stored, fmt::format("a member claims {} bytes when decompressed, and the limit is {} GiB",
                            size, kMemberByteLimit >> 30));
  }
  // No format packs more than zstd's four bytes for 128 KiB.
  constexpr uint64_t kBestRatio = 32 << 10;
  const bool is_possible = size > 0 && size / kBestRatio <= stored.size();
  if (is_possible && size > capacity_) {
    buffer_.reset();
    buffer_.reset(
        static_cast<char*>(std::malloc(size)));  // not zeroed, so a false claim touches nothing
    capacity_ = buffer_ ? size : 0;
    if (!buffer_) throw std::bad_alloc();
  }
  if (!is_possible || !fill(member.packing, stored, size)) {
    constexpr std::array kNames{"", "LZ4", "zstd", "zlib"};
    throw DamageError(
        stored, fmt::format("a member's {} data does not decompress to the {} bytes that it claims",
                            kNames.at(static_cast<size_t>(member.packing)), size));
  }
  return {buffer_.get(), size};
}

}  // namespace igt
