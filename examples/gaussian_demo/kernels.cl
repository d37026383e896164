// The host defines RADIUS and TILE. Every kernel takes the same arguments.
#define TAPS (2 * RADIUS + 1)
#define IMAGE_ARGUMENTS global float *output, int width, int height, constant float *gaussian

// Pixels past an edge repeat the edge.
float pixel(global const float* image, int x, int y, int width, int height) {
  return image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
}

kernel void rgb_to_gray(global const uchar4* input, IMAGE_ARGUMENTS) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  const uchar4 color = input[y * width + x];
  output[y * width + x] = (0.299f * color.x + 0.587f * color.y + 0.114f * color.z) / 255;
}

// Every work-item reads its whole square from global memory.
kernel void blur_naive(global const float* input, IMAGE_ARGUMENTS) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int j = 0; j < TAPS; ++j) {
    for (int i = 0; i < TAPS; ++i) {
      sum +=
          gaussian[j] * gaussian[i] * pixel(input, x + i - RADIUS, y + j - RADIUS, width, height);
    }
  }
  output[y * width + x] = sum;
}

// One direction at a time, from a tile in local memory.
kernel void blur_tiled_rows(global const float* input, IMAGE_ARGUMENTS) {
  local float tile[TILE][TILE + 2 * RADIUS];
  const int x = get_global_id(0), y = get_global_id(1);
  const int in_x = get_local_id(0), in_y = get_local_id(1);
  for (int i = in_x; i < TILE + 2 * RADIUS; i += TILE) {
    tile[in_y][i] = pixel(input, x - in_x - RADIUS + i, y, width, height);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int i = 0; i < TAPS; ++i) sum += gaussian[i] * tile[in_y][in_x + i];
  if (x < width && y < height) output[y * width + x] = sum;
}

kernel void blur_tiled_columns(global const float* input, IMAGE_ARGUMENTS) {
  local float tile[TILE + 2 * RADIUS][TILE];
  const int x = get_global_id(0), y = get_global_id(1);
  const int in_x = get_local_id(0), in_y = get_local_id(1);
  for (int j = in_y; j < TILE + 2 * RADIUS; j += TILE) {
    tile[j][in_x] = pixel(input, x, y - in_y - RADIUS + j, width, height);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int j = 0; j < TAPS; ++j) sum += gaussian[j] * tile[in_y + j][in_x];
  if (x < width && y < height) output[y * width + x] = sum;
}

kernel void downsample(global const float* input, IMAGE_ARGUMENTS) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= width / 2 || y >= height / 2) return;
  global const float* corner = input + 2 * y * width + 2 * x;
  output[y * (width / 2) + x] = (corner[0] + corner[1] + corner[width] + corner[width + 1]) / 4;
}
