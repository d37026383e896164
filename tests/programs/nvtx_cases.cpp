// Uses of NVTX around OpenCL launches, one for each name, through NVIDIA's own headers.
#include <igt/igt.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>
#include <string>
#include <thread>

#include "opencl_setup.h"

namespace {

nvtxEventAttributes_t event_of(nvtxMessageType_t type, nvtxMessageValue_t message) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.messageType = type;
  event.message = message;
  return event;
}

void push(nvtxDomainHandle_t domain, const char* name) {
  const auto event = event_of(NVTX_MESSAGE_TYPE_ASCII, {name});
  nvtxDomainRangePushEx(domain, &event);
}

void nested(const Setup& cl) {
  std::printf("push %d\n", nvtxRangePushA("outer"));
  launch(cl.queue, cl.alpha);
  for (int i = 0; i < 3; ++i) {
    nvtxRangePushA("inner");
    nvtxMarkA("tick");
    launch_many(cl.queue, cl.beta, 2);
    nvtxRangePop();
  }
  std::printf("pop %d\n", nvtxRangePop());
  launch(cl.queue, cl.alpha);
}

void unbalanced(const Setup& cl) {
  nvtxRangePop();
  nvtxRangeEnd(12345);
  nvtxRangePushA("closed");
  launch(cl.queue, cl.alpha);
  nvtxRangePop();
  nvtxRangePop();
  nvtxRangePushA("never popped");
  launch(cl.queue, cl.beta);
  nvtxRangeStartA("never ended");
}

void threads(const Setup& cl) {
  nvtxRangePushA("main only");
  const nvtxRangeId_t id = nvtxRangeStartA("handed over");
  launch(cl.queue, cl.alpha);
  std::thread([&] {
    launch(cl.queue, cl.beta);
    nvtxRangeEnd(id);
    launch(cl.queue, cl.beta);
  }).join();
  nvtxRangePop();
}

// Each domain has a stack of its own, and so has igt's API.
void domains(const Setup& cl) {
  nvtxDomainHandle_t network = nvtxDomainCreateA("network");
  nvtxDomainHandle_t disk = nvtxDomainCreateW(L"磁盘");
  push(network, "step");
  push(disk, "step");
  nvtxRangePushA("step");
  igt_prof_begin("own");
  for (int i = 0; i < 4; ++i) {
    launch(cl.queue, cl.alpha);
    if (i == 0) nvtxDomainRangePop(network);
    if (i == 1) nvtxDomainRangePop(disk);
    if (i == 2) nvtxRangePop();
  }
  igt_prof_end();
  nvtxDomainDestroy(network);
}

void strings(const Setup& cl) {
  const auto registered = [](nvtxStringHandle_t handle) {
    nvtxMessageValue_t message{};
    message.registered = handle;
    const auto event = event_of(NVTX_MESSAGE_TYPE_REGISTERED, message);
    nvtxRangePushEx(&event);
  };
  std::string changing = "registered";
  nvtxStringHandle_t handle = nvtxDomainRegisterStringA(nullptr, changing.c_str());
  changing.assign(changing.size(), 'x');
  registered(handle);
  registered(nvtxDomainRegisterStringW(nullptr, L"注册"));
  nvtxRangePushW(L"wide é 宽 😀");
  nvtxRangePushA("前向传播");
  nvtxRangePushA("bad \xff \"byte\"\x1b[31m");
  nvtxRangePushA(nullptr);
  nvtxMarkW(L"标记");
  launch(cl.queue, cl.alpha);
  for (int i = 0; i < 6; ++i) nvtxRangePop();
}

void forked(const Setup& cl) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("made before");
  nvtxRangePushA("parent");
  launch(cl.queue, cl.alpha);
  if (fork() == 0) {
    push(domain, "child");
    nvtxDomainRangePop(domain);
    _exit(0);
  }
  wait(nullptr);
  nvtxRangePop();
}

}  // namespace

int main(int count, char** words) try {
  const std::map<std::string, void (*)(const Setup&)> cases{
      {"nested", nested},   {"unbalanced", unbalanced}, {"threads", threads},
      {"domains", domains}, {"strings", strings},       {"forked", forked}};
  const Setup cl;
  cases.at(count == 2 ? words[1] : "")(cl);
  CHECK(clFinish(cl.queue));
} catch (const std::exception&) {
  std::fputs("usage: nvtx_cases CASE\n", stderr);
  return 99;
}
