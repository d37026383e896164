// Words that many threads use at once. The logic of this folder runs on the GPU, and in the tests
// on the host.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define IGT_ANYWHERE __device__ __forceinline__
#define IGT_APART __device__ __noinline__ static
#define IGT_ROLLED _Pragma("unroll 1")
#else
#include <functional>
#define IGT_ANYWHERE inline
#define IGT_APART inline
#define IGT_ROLLED
#endif

namespace igt::mem::order {

using Word = unsigned long long;

struct alignas(16) Pair {
  Word first, second;
};

template <class Value>
IGT_ANYWHERE Value larger(Value a, Value b) {
  return a > b ? a : b;
}

template <class Value>
IGT_ANYWHERE Value smaller(Value a, Value b) {
  return a < b ? a : b;
}

IGT_ANYWHERE uint32_t mixed(uint64_t value) {
  value = (value ^ value >> 29) * 0x9E3779B97F4A7C15;
  return static_cast<uint32_t>((value ^ value >> 32) * 0xBF58476D1CE4E5B9 >> 32);
}

#ifdef __CUDACC__

// A thread's own variable, for a function that is not inlined and should know that it is local.
template <class Value>
struct Own {
  IGT_ANYWHERE Own(Value& value)
      : place(__cvta_generic_to_local(&value)) {}  // NOLINT(*-explicit-*)
  IGT_ANYWHERE Value& get() const { return *static_cast<Value*>(__cvta_local_to_generic(place)); }

  uint32_t place;
};

// The number is hidden, since nvcc 13.0 may never end where it can trace such a pointer to another.
template <class Value>
IGT_ANYWHERE Value* in_global(Value* place) {
  auto number = reinterpret_cast<uint64_t>(place);
  asm("" : "+l"(number));
  return static_cast<Value*>(__cvta_global_to_generic(number));
}
template <class Value>
IGT_ANYWHERE Value load(const Value& place) {
  return *static_cast<const volatile Value*>(in_global(&place));
}
template <class Value>
IGT_ANYWHERE void store(Value& place, Value value) {
  *static_cast<volatile Value*>(in_global(&place)) = value;
}
IGT_ANYWHERE Pair load(const Pair& place) {
  Pair pair;
  asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(pair.first), "=l"(pair.second)
               : "l"(&place)
               : "memory");
  return pair;
}
IGT_ANYWHERE void store(Pair& place, Pair pair) {
  asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};"
               :
               : "l"(&place), "l"(pair.first), "l"(pair.second)
               : "memory");
}
// These go through the SM's own cache, which may have what another SM has since changed.
IGT_ANYWHERE Word load_near(const Word& place) {
  Word word;
  asm volatile("ld.relaxed.cta.global.u64 %0, [%1];" : "=l"(word) : "l"(&place));
  return word;
}
IGT_ANYWHERE Pair load_near(const Pair& place) {
  Pair pair;
  asm volatile("ld.relaxed.cta.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(pair.first), "=l"(pair.second)
               : "l"(&place));
  return pair;
}
IGT_ANYWHERE void store_near(Word& place, Word word) {
  asm volatile("st.relaxed.cta.global.u64 [%0], %1;" : : "l"(&place), "l"(word) : "memory");
}
template <class Value>
IGT_ANYWHERE Value exchange(Value& place, Value value) {
  return atomicExch(in_global(&place), value);
}
template <class Value>
IGT_ANYWHERE bool replace(Value& place, Value expected, Value value) {
  return atomicCAS(in_global(&place), expected, value) == expected;
}
template <class Value>
IGT_ANYWHERE Value add_to(Value& place, Value more) {
  return atomicAdd(in_global(&place), more);
}
IGT_ANYWHERE void raise_to(uint32_t& place, uint32_t value) { atomicMax(in_global(&place), value); }
IGT_ANYWHERE void fence() { asm volatile("fence.acq_rel.gpu;" : : : "memory"); }
IGT_ANYWHERE void pause() { __nanosleep(100); }

#else

template <class Value>
using Own = std::reference_wrapper<Value>;

template <class Value>
Value load(const Value& place) {
  return __atomic_load_n(&place, __ATOMIC_SEQ_CST);
}
template <class Value>
void store(Value& place, Value value) {
  __atomic_store_n(&place, value, __ATOMIC_SEQ_CST);
}
// Whoever writes one at a time writes the second first.
inline Pair load(const Pair& place) { return {load(place.first), load(place.second)}; }
inline void store(Pair& place, Pair pair) {
  store(place.second, pair.second);
  store(place.first, pair.first);
}
template <class Value>
Value load_near(const Value& place) {
  return load(place);
}
inline void store_near(Word& place, Word word) { store(place, word); }
template <class Value>
Value exchange(Value& place, Value value) {
  return __atomic_exchange_n(&place, value, __ATOMIC_SEQ_CST);
}
template <class Value>
bool replace(Value& place, Value expected, Value value) {
  return __atomic_compare_exchange_n(&place, &expected, value, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST);
}
template <class Value>
Value add_to(Value& place, Value more) {
  return __atomic_fetch_add(&place, more, __ATOMIC_SEQ_CST);
}
inline void raise_to(uint32_t& place, uint32_t value) {
  for (uint32_t seen = load(place); seen < value && !replace(place, seen, value);)
    seen = load(place);
}
inline void fence() {}
inline void pause() {}

#endif

}  // namespace igt::mem::order
