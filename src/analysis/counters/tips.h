#pragma once

#include "analysis/counters/verdict.h"

namespace igt {

// The likeliest causes first. Each quotes the figures that it rests on.
std::vector<Verdict::Tip> tips_for(const KernelProfile& kernel, const Verdict& verdict);

const char* phrase_for(Occupancy::Limit limit);

}  // namespace igt
