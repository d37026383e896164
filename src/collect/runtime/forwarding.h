// For defining a function that has another's parameters, and passes them on.
#pragma once

#include <tuple>

namespace igt {

template <class Function>
struct Signature;
template <class Returned, class... Argument>
struct Signature<Returned (*)(Argument...)> {
  using Result = Returned;
  template <size_t Index>
  using Parameter = std::tuple_element_t<Index, std::tuple<Argument...>>;
};

}  // namespace igt

// IGT_EACH_3(M, f) is M(f, 0), M(f, 1), M(f, 2).
#define IGT_EACH_0(M, f)
#define IGT_EACH_1(M, f) M(f, 0)
#define IGT_EACH_2(M, f) IGT_EACH_1(M, f), M(f, 1)
#define IGT_EACH_3(M, f) IGT_EACH_2(M, f), M(f, 2)
#define IGT_EACH_4(M, f) IGT_EACH_3(M, f), M(f, 3)
#define IGT_EACH_5(M, f) IGT_EACH_4(M, f), M(f, 4)
#define IGT_EACH_6(M, f) IGT_EACH_5(M, f), M(f, 5)
#define IGT_EACH_7(M, f) IGT_EACH_6(M, f), M(f, 6)
#define IGT_EACH_8(M, f) IGT_EACH_7(M, f), M(f, 7)
#define IGT_EACH_9(M, f) IGT_EACH_8(M, f), M(f, 8)
#define IGT_EACH_10(M, f) IGT_EACH_9(M, f), M(f, 9)
#define IGT_EACH_11(M, f) IGT_EACH_10(M, f), M(f, 10)
#define IGT_EACH_12(M, f) IGT_EACH_11(M, f), M(f, 11)
#define IGT_EACH_13(M, f) IGT_EACH_12(M, f), M(f, 12)
#define IGT_EACH_14(M, f) IGT_EACH_13(M, f), M(f, 13)
