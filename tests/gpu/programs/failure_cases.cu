// Programs that fault, hang or wait, and work that CUPTI describes wrongly or not at all.
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <csignal>
#include <thread>
#include <vector>

#include "cases.h"

extern "C" {
__global__ void bystander(int* data) { atomicAdd(data, 1); }

__global__ void culprit(int* data, int how) {
  assert(how != 1);
  if (how == 0) data[1L << 36] = 1;
}

// It gives up in the end, so that no test can leave the GPU stuck.
__global__ void waiter(volatile int* flag) {
  for (int i = 0; i < 20'000 && *flag == 0; ++i) spin_for(1'000'000);
  if (*flag == 0) __trap();
  *flag = 0;
}

__global__ void setter(volatile int* flag) { *flag = 1; }

__global__ void signals_early() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  spin_for(50'000'000);
}

__global__ void spills(float* data, int step) {
  float kept[256];
  for (int i = 0; i < 256; ++i) kept[i] = data[0] * static_cast<float>(i);
  data[0] = kept[(threadIdx.x + step) % 256];
}

__global__ void doubles(float* data) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  double value = data[at];
  for (int i = 0; i < 1024; ++i) value = value * 0.999 + 0.001;
  data[at] = static_cast<float>(value);
}

__global__ void loops_on(const int* passes, cudaGraphConditionalHandle loop) {
  cudaGraphSetConditional(loop, *passes % 50 != 0);
}
}

namespace {

template <class Element = int>
Element* zeroed(size_t count = 1) {
  Element* data = nullptr;
  check(cudaMalloc(&data, count * sizeof *data));
  check(cudaMemset(data, 0, count * sizeof *data));
  return data;
}

template <class Launch>
void among_bystanders(Launch launch) {
  int* data = zeroed();
  for (int i = 0; i < 100; ++i) bystander<<<1, 1>>>(data);
  launch();
  for (int i = 0; i < 100; ++i) bystander<<<1, 1>>>(data);
}

// 0: a bad address; 1: an assertion.
void stop_gpu(int how) {
  int* data = zeroed();
  culprit<<<1, 1>>>(data, 2);
  among_bystanders([&] { culprit<<<1, 1>>>(data, how); });  // stops
}

void stops_and_aborts(int how) {
  stop_gpu(how);
  cudaDeviceSynchronize();
  bystander<<<1, 1>>>(nullptr);
  std::abort();
}

void stops_unnoticed(int how) {
  stop_gpu(how);
  sleep(2);
}

void stops_and_resets(int how) {
  stop_gpu(how);
  cudaDeviceReset();
}

// The kernel after the culprit may start before that has ended.
void stops_early(int) {
  int* data = zeroed();
  culprit<<<1, 1>>>(data, 2);
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 1, 0, nullptr, &early, 1};
  among_bystanders([&] {
    culprit<<<1, 1>>>(data, 0);
    cudaLaunchKernelEx(&config, setter, data);
  });
  cudaDeviceSynchronize();
}

void early_kernel_stops(int) {
  int* data = zeroed();
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 1, 0, nullptr, &early, 1};
  culprit<<<1, 1>>>(data, 2);
  signals_early<<<1, 1>>>();
  cudaLaunchKernelEx(&config, culprit, data, 0);
  cudaDeviceSynchronize();
}

// A kernel waits on one stream while another goes on for 2.5 s. The program then ends.
void leaves_one_running(int status) {
  int *flag = zeroed(), *data = zeroed();
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams)
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  bystander<<<1, 1>>>(data);
  finish();
  waiter<<<1, 1, 0, streams[0]>>>(flag);
  for (int i = 0; i < 25; ++i) {
    bystander<<<1, 1, 0, streams[1]>>>(data);
    usleep(100'000);
  }
  if (status != 0) std::exit(status);
}

void hangs_in_host_function(int) {
  among_bystanders([] { check(cudaLaunchHostFunc(nullptr, [](void*) { sleep(20); }, nullptr)); });
  finish();
}

void frees_on_stream(int megabytes) {
  for (int i = 0; i < 3; ++i) {
    int* data = zeroed(static_cast<size_t>(megabytes) << 18);
    bystander<<<1, 1>>>(data);
    check(cudaFreeAsync(data, nullptr));
    finish();
  }
}

// Another thread keeps 200 blocks of that size meanwhile.
void frees_on_stream_beside_thread(int megabytes) {
  std::atomic<bool> is_done = false;
  int* first = zeroed();
  std::thread other([&] {
    for (int i = 0; i < 200; ++i) zeroed(static_cast<size_t>(megabytes) << 18);
    is_done = true;
  });
  for (check(cudaFreeAsync(first, nullptr)); !is_done; finish())
    check(cudaFreeAsync(zeroed(), nullptr));
  other.join();
}

// With a signal, it sends itself that after two seconds.
void hangs(int signal) {
  int* flag = zeroed();
  setter<<<1, 1>>>(flag);
  waiter<<<1, 1>>>(flag);
  among_bystanders([&] { waiter<<<1, 1>>>(flag); });
  if (signal != 0) {
    sleep(2);
    raise(signal);
  }
  finish();
}

void waits_for_host(int launches) {
  volatile int* flag = nullptr;
  check(cudaMallocHost(const_cast<int**>(&flag), sizeof *flag));
  *flag = 0;
  int* data = zeroed();
  for (int i = 0; i < launches; ++i) {
    bystander<<<1, 1>>>(data);
    waiter<<<1, 1>>>(flag);
    *flag = 1;
    finish();
  }
}

void waits_for_kernel(int launches) {
  int* flag = zeroed();
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams)
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  cudaFuncAttributes loaded{};  // or loading it would wait for the waiter
  check(cudaFuncGetAttributes(&loaded, setter));
  finish();
  for (int i = 0; i < launches; ++i) {
    waiter<<<1, 1, 0, streams[0]>>>(flag);
    setter<<<1, 1, 0, streams[1]>>>(flag);
    finish();
  }
}

void resources(int launches) {
  constexpr unsigned kBlocks = 8192, kThreads = 256;
  auto* data = zeroed<float>(size_t{kBlocks} * kThreads);
  for (int i = 0; i < launches; ++i) {
    spills<<<1, 32>>>(data, i);
    doubles<<<kBlocks, kThreads>>>(data);
  }
  finish();
}

// Prints its pid, and for each line of its input launches a graph that loops 50 times. With 1, the
// loop faults.
void serves_loop(int faults) {
  int* passes = zeroed();
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraphNodeParams loop{cudaGraphNodeTypeConditional};
  check(cudaStreamCreate(&stream));
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                         cudaGraphCondAssignDefault));
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
  check(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif
  check(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                      cudaStreamCaptureModeRelaxed));
  if (faults == 1) culprit<<<1, 1, 0, stream>>>(passes, 0);
  bystander<<<1, 1, 0, stream>>>(passes);
  loops_on<<<1, 1, 0, stream>>>(passes, loop.conditional.handle);
  check(cudaStreamEndCapture(stream, nullptr));
  cudaGraphExec_t runnable = nullptr;
  check(cudaGraphInstantiate(&runnable, graph, 0));
  std::printf("%d\n", getpid());
  std::fflush(stdout);
  for (int c = 0; (c = std::getchar()) != EOF;) {
    if (c != '\n') continue;
    check(cudaGraphLaunch(runnable, stream));
    finish();
    std::puts("done");
    std::fflush(stdout);
  }
}

#if CUDART_VERSION >= 13000
void copies_in_batch(int count) {
  constexpr size_t kBytes = 1024;
  const auto copies = static_cast<size_t>(count);
  char* on_device = zeroed<char>(2 * copies * kBytes);
  char* on_host = nullptr;
  check(cudaMallocHost(&on_host, 2 * copies * kBytes));
  std::vector<void*> to, from;
  for (size_t i = 0; i < copies; ++i) {
    to.push_back(on_device + 2 * i * kBytes);
    from.push_back(on_host + 2 * i * kBytes);
  }
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  cudaMemcpyAttributes how{};
  how.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  size_t first = 0;
  const std::vector bytes(copies, kBytes);
  check(
      cudaMemcpyBatchAsync(to.data(), from.data(), bytes.data(), copies, &how, &first, 1, stream));
  finish();
}
#endif

}  // namespace

Cases failure_cases() {
  Cases cases{{"stops-and-aborts", stops_and_aborts},
              {"stops-unnoticed", stops_unnoticed},
              {"stops-and-resets", stops_and_resets},
              {"stops-early", stops_early},
              {"early-kernel-stops", early_kernel_stops},
              {"leaves-one-running", leaves_one_running},
              {"frees-beside-thread", frees_on_stream_beside_thread},
              {"hangs", hangs},
              {"hangs-in-host-function", hangs_in_host_function},
              {"frees-on-stream", frees_on_stream},
              {"waits-for-host", waits_for_host},
              {"waits-for-kernel", waits_for_kernel},
              {"resources", resources},
              {"serves-loop", serves_loop}};
#if CUDART_VERSION >= 13000
  cases.emplace("batch", copies_in_batch);
#endif
  return cases;
}
