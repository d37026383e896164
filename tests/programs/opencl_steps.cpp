// Does what its arguments say, in order, so that a test can script a process's life:
//   opencl_steps alpha=5 ready wait beta=3 _exit
#include <igt/igt.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "opencl_setup.h"

namespace {

using Value = const std::string&;

std::optional<Setup> current;

// At first use, so that earlier steps run before OpenCL does.
Setup& setup() { return current ? *current : current.emplace(); }

void run(cl_kernel kernel, int count) {
  launch_many(setup().queue, kernel, count);
  setup().counted();
}

void spin(int turns) {
  cl_kernel kernel = setup().kernel("spin");
  CHECK(clSetKernelArg(kernel, 1, sizeof turns, &turns));
  run(kernel, 1);
}

void wait_for_line(int fd) {
  for (char byte = 0; read(fd, &byte, 1) == 1 && byte != '\n';) {
  }
}

void reap_children() {
  for (int status = 0; wait(&status) > 0;) CHECK(status);
}

// Worker n runs beta n times. None ends before all have run, and every other one uses _exit.
void fork_workers(int count) {
  std::array<int, 2> working{};
  CHECK(pipe(working.data()));
  for (int number = 1; number <= count; ++number) {
    if (fork() != 0) continue;
    run(setup().beta, number);
    close(working[1]);
    wait_for_line(working[0]);
    if (number % 2 == 0) _exit(0);
    std::exit(0);
  }
  close(working[1]);
  reap_children();
}

// Children that never use OpenCL, made while another thread is inside the collector.
void fork_while_launching(int count) {
  std::thread launcher([] { run(setup().alpha, 2000); });
  for (int i = 0; i < count; ++i) {
    if (fork() == 0) {
      igt_prof_begin("child");
      igt_prof_end();
      _exit(0);
    }
  }
  launcher.join();
  reap_children();
}

// Each thread runs beta 100 times on a queue of its own.
void run_threads(int count) {
  const Setup& shared = setup();
  std::vector<std::thread> threads(count);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      cl_command_queue queue = shared.make_queue(0);
      launch_many(queue, shared.kernel("beta"), 100);
      CHECK(clFinish(queue));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void raise_by_default(int number) {
  std::signal(number, SIG_DFL);  // a driver's compiler may have installed a handler
  std::raise(number);
}

void crash() {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  raise_by_default(SIGSEGV);
}

// Whether each way to ask shows the default action, once that is set.
void show_handlers() {
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) {
    std::signal(number, SIG_DFL);
    struct sigaction action{};
    CHECK(sigaction(number, nullptr, &action));
    std::printf("%d\n", static_cast<int>(action.sa_handler == SIG_DFL));
    std::printf("%d\n", static_cast<int>(std::signal(number, SIG_IGN) == SIG_DFL));
    std::raise(number);
  }
}

void take_step(Value word);

// Each line of the input is more steps, and is answered with "done".
void serve() {
  for (std::string word; std::cin >> word;) {
    take_step(word);
    if (std::cin.peek() == '\n') std::puts("done");
  }
}

const std::map<std::string, std::function<void(Value)>>& steps() {
  static const std::map<std::string, std::function<void(Value)>> all{
      {"alpha", [](Value count) { run(setup().alpha, std::stoi(count)); }},
      {"beta", [](Value count) { run(setup().beta, std::stoi(count)); }},
      {"spin", [](Value turns) { spin(std::stoi(turns)); }},
      {"endless", [](Value) { spin(-1); }},
      {"count", [](Value) { std::printf("%d\n", setup().counted()); }},
      {"device", [](Value number) { current.emplace(std::stoul(number)); }},
      {"timed", [](Value) { setup().queue = setup().make_queue(CL_QUEUE_PROFILING_ENABLE); }},
      {"serve", [](Value) { serve(); }},
      {"threads", [](Value count) { run_threads(std::stoi(count)); }},
      {"workers", [](Value count) { fork_workers(std::stoi(count)); }},
      {"busy-forks", [](Value count) { fork_while_launching(std::stoi(count)); }},
      {"begin", [](Value name) { igt_prof_begin(name.c_str()); }},
      {"end", [](Value) { igt_prof_end(); }},
      {"export", [](Value path) { CHECK(igt_prof_export(path.c_str())); }},
      {"ready", [](Value) { std::printf("%d\n", getpid()); }},
      {"wait", [](Value) { wait_for_line(STDIN_FILENO); }},
      {"sleep", [](Value ms) { usleep(1000 * std::stoi(ms)); }},
      {"at-exit", [](Value) { std::atexit([] { run(setup().beta, 2); }); }},
      {"failed-exec", [](Value) { execlp("no-such-program", "no-such-program", nullptr); }},
      {"raise", [](Value number) { raise_by_default(std::stoi(number)); }},
      {"handlers", [](Value) { show_handlers(); }},
      {"crash", [](Value) { crash(); }},
      {"exit", [](Value status) { std::exit(std::stoi(status)); }},
      {"_exit", [](Value) { _exit(0); }},
      {"quick_exit", [](Value) { std::quick_exit(0); }}};
  return all;
}

void take_step(Value word) {
  const size_t equals = word.find('=');
  steps().at(word.substr(0, equals))(word.substr(equals + 1));
}

}  // namespace

int main(int count, char** words) try {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  for (int i = 1; i < count; ++i) {
    const std::string word = words[i];
    if (word == "exec") return execvp(words[i + 1], words + i + 1);  // the rest is the command
    take_step(word);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "bad step: %s\n", error.what());
  return 99;
}
