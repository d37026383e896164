// The words and shapes that reports use for the model's values. Scripts rely on them.
#pragma once

#include "analysis/table.h"
#include "format/words.h"

namespace igt {

// Empty for "none", and for a value from a later release.
template <class Enum>
Value word_at(Enum value, const Words& words) {
  const char* word = word_in(words, static_cast<size_t>(value));
  return word != nullptr ? Value(word) : Value();
}

template <class Enum, class = decltype(words_of(Enum()))>
Value word_for(Enum value) {
  const char* word = word_of(value);
  return word != nullptr ? Value(word) : Value();
}

inline Value method(bool exact) { return exact ? "exact" : "estimated"; }

inline Value grid_of(const Shape& shape) { return Array{shape.grid_x, shape.grid_y, shape.grid_z}; }

inline Value block_of(const Shape& shape) {
  return Array{shape.block_x, shape.block_y, shape.block_z};
}

// What a failed launch asked for. One that counts threads has a grid only where whole blocks make
// up its size.
struct Asked {
  Value grid, global_size;
};

inline Asked asked_by_failed_launch(Api api, const Shape& shape) {
  if (!has_feature(api, ApiTraits::kGlobalSize)) return {grid_of(shape), {}};
  if (shape.grid_x == 0 && shape.grid_y == 0 && shape.grid_z == 0) return {};
  const auto divides = [](uint64_t block, uint64_t size) {
    return block != 0 && size % block == 0;
  };
  if (!divides(shape.block_x, shape.grid_x) || !divides(shape.block_y, shape.grid_y) ||
      !divides(shape.block_z, shape.grid_z)) {
    return {{}, grid_of(shape)};
  }
  return {Array{shape.grid_x / shape.block_x, shape.grid_y / shape.block_y,
                shape.grid_z / shape.block_z},
          grid_of(shape)};
}

inline Value dynamic_shared_of(Api api, const Shape& shape) {
  return value_if(has_feature(api, ApiTraits::kDynamicShared) || shape.dynamic_shared_bytes != 0,
                  shape.dynamic_shared_bytes);
}

// A kernel's launch. `work_of` gives null for an item that has none.
template <class Item, class WorkOf>
Fields<Item> launch_fields(WorkOf work_of, bool in_text) {
  const auto field = [&](const char* key, const char* heading, Style style, auto get) {
    return Field<Item>{{key, in_text ? heading : "", style, true}, [=](const Item& item) {
                         const Work* work = work_of(item);
                         return work != nullptr && work->kind == WorkKind::kKernel ? get(*work)
                                                                                   : Value();
                       }};
  };
  const auto has = [](const Work& work, uint16_t flag) { return (work.flags & flag) != 0; };
  return {
      field("grid", "Grid", Style::kNumber,
            [](const Work& work) { return value_if(work.shape.grid_x != 0, grid_of(work.shape)); }),
      field(
          "block", "Block", Style::kNumber,
          [](const Work& work) { return value_if(work.shape.block_x != 0, block_of(work.shape)); }),
      field("registers", "Regs", Style::kNumber,
            [=](const Work& work) {
              return value_if(has(work, Work::kHasRegisters), work.registers);
            }),
      field("static_shared_bytes", "", Style::kBytes,
            [=](const Work& work) {
              return value_if(has(work, Work::kHasShared), work.static_shared_bytes);
            }),
      field("dynamic_shared_bytes", "", Style::kBytes,
            [](const Work& work) {
              return value_if(work.has_dynamic_shared(), work.shape.dynamic_shared_bytes);
            }),
      field("shared_bytes", "", Style::kBytes,
            [=](const Work& work) {
              return value_if(has(work, Work::kSharedSummed), work.static_shared_bytes);
            }),
      field("local_bytes", "", Style::kBytes,
            [](const Work& work) { return value_if(work.has_local_bytes(), work.local_bytes); })};
}

}  // namespace igt
