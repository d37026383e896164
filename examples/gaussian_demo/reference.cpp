#include <algorithm>
#include <cmath>
#include <numeric>

#include "pipeline.h"

Weights gaussian_weights() {
  constexpr float kSigma = 2;
  Weights weights{};
  for (int i = 0; i < kTaps; ++i) {
    const auto distance = static_cast<float>(i - kRadius);
    weights[i] = std::exp(-distance * distance / (2 * kSigma * kSigma));
  }
  const float sum = std::accumulate(weights.begin(), weights.end(), 0.0F);
  for (float& weight : weights) weight /= sum;
  return weights;
}

// A gradient, hard edges and noise, so that a wrong index shows in the result.
std::vector<uint8_t> make_test_image(int width, int height) {
  std::vector<uint8_t> rgba;
  rgba.reserve(size_t{4} * width * height);
  uint32_t noise = 1;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      noise = noise * 1664525 + 1013904223;
      rgba.push_back(static_cast<uint8_t>(255 * x / width));
      rgba.push_back((x / 24 + y / 24) % 2 == 0 ? 230 : 20);
      rgba.push_back(static_cast<uint8_t>(noise >> 24));
      rgba.push_back(255);
    }
  }
  return rgba;
}

Reference compute_reference(const std::vector<uint8_t>& rgba, int width, int height) {
  const auto at = [&](int x, int y) {
    return static_cast<size_t>(std::clamp(y, 0, height - 1)) * width + std::clamp(x, 0, width - 1);
  };
  std::vector<float> gray(rgba.size() / 4);
  for (size_t i = 0; i < gray.size(); ++i) {
    gray[i] = static_cast<float>(
        (0.299 * rgba[4 * i] + 0.587 * rgba[4 * i + 1] + 0.114 * rgba[4 * i + 2]) / 255);
  }
  const Weights weights = gaussian_weights();
  const auto blur = [&](const std::vector<float>& input, int step_x, int step_y) {
    std::vector<float> output(input.size());
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        for (int i = -kRadius; i <= kRadius; ++i) {
          output[at(x, y)] += weights[i + kRadius] * input[at(x + i * step_x, y + i * step_y)];
        }
      }
    }
    return output;
  };
  Reference result{blur(blur(gray, 1, 0), 0, 1), {}};
  const std::vector<float>& full = result.blurred;
  for (int y = 0; y + 1 < height; y += 2) {
    for (int x = 0; x + 1 < width; x += 2) {
      result.half.push_back(
          (full[at(x, y)] + full[at(x + 1, y)] + full[at(x, y + 1)] + full[at(x + 1, y + 1)]) / 4);
    }
  }
  return result;
}
