#include "remote/connection.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <csignal>

#include "base/process.h"
#include "base/strings.h"
#include "build_info.h"
#include "cli/installation.h"
#include "cli/terminal/console.h"

namespace igt::remote {
namespace {

// The login shell may be csh or fish, so this has no quote, backslash, ! or line break, and none of
// the user's words. A build is unpacked beside its place, since several may come at once.
constexpr const char* kBootstrap =
    "sh -c '"
    "if [ \"$(igt {command} {tool} 2>/dev/null)\" = \"{version}\" ]; then exec igt {command}; fi; "
    "echo; echo igt-system $(uname -sm); read key || exit; "
    "all=\"${{XDG_CACHE_HOME:-$HOME/.cache}}/igt/builds\"; "
    "if [ -x \"$all/$key/bin/igt\" ]; then :; else "
    "echo igt-send; read size && mkdir -p \"$all\" && new=$(mktemp -d \"$all/new.XXXXXX\") || "
    "exit; "
    "head -c $size | tar -xzf - -C \"$new\" --strip-components=1 --no-same-owner && mv -T \"$new\" "
    "\"$all/$key\" 2>/dev/null; "
    "rm -rf \"$new\"; fi; "
    "exec \"$all/$key/bin/igt\" {command}'";

// The child ignores Ctrl-C, which goes to the program by the link, and keeps the terminal for a
// password.
pid_t start(const std::vector<std::string>& words, const Fd& in, const Fd& out) {
  const auto pointers = pointers_to(words);
  const pid_t child = fork();
  if (child < 0) throw errno_error("cannot start a process");
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : {SIGINT, SIGQUIT, SIGHUP}) std::signal(signal, SIG_IGN);
  if (in) dup2(in.get(), STDIN_FILENO);
  dup2(out.get(), STDOUT_FILENO);
  execvp(pointers[0], pointers.data());
  _exit(127);
}

int wait_for(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return shell_status(status);
}

// An archive with one folder, in which are bin/ and lib/; or else the files of this installation.
struct Build {
  std::string archive, prefix;
  std::vector<std::string> files;

  std::string key() const {
    size_t hash = 0;
    for (const std::string& file : files) {
      const auto bytes = read_file(prefix + file);
      if (!bytes) throw errno_error("cannot read '" + prefix + file + "'");
      hash = hash * 31 + std::hash<std::string>()(*bytes);
    }
    return fmt::format("{}-{:x}", kVersion, hash);
  }

  std::string pack() const {
    if (!archive.empty()) return read_file(archive).value_or("");
    std::vector<std::string> words{"tar", "-czhf", "-", "-C", prefix};
    words.insert(words.end(), files.begin(), files.end());
    Pipe pipe = make_pipe();
    const pid_t tar = start(words, Fd(), pipe.write);
    pipe.write.reset();
    auto bytes = read_to_end(pipe.read.get());
    if (wait_for(tar) != 0 || !bytes)
      throw Error("cannot pack igt to copy it", "Install tar and gzip.");
    return std::move(*bytes);
  }
};

// `system` is like "Linux aarch64".
Build build_for(const std::string& system, const std::string& tool, const RemoteOptions& options) {
  if (!starts_with(system, "Linux "))
    throw Error(options.host + " runs " + system, "igt needs Linux.");
  if (!options.build.empty()) return {options.build, "", {options.build}};
  const std::string machine = system.substr(system.find(' ') + 1),
                    prefix = parent_folder(bin_folder()) + "/";
  utsname own{};
  if (uname(&own) == 0 && machine == own.machine) {
    Build build{"", prefix, {"./bin/igt", "./bin/igt-" + tool}};
    for (const char* pattern : {"*.so", "examples/*"}) {
      for (const std::string& path : glob_in(library_folder(), pattern))
        build.files.push_back("./" + path.substr(prefix.size()));
    }
    return build;
  }
  const std::string name = fmt::format("igt-{}-linux-{}.tar.gz", kVersion, machine);
  for (const std::string& folder : {prefix + "share/igt/builds/", prefix + "../"}) {
    if (path_exists(folder + name)) return {folder + name, "", {folder + name}};
  }
  throw Error(
      fmt::format("{} has no igt {}, and this one is not built for {}", options.host, kVersion,
                  machine),
      fmt::format(
          "Install igt there, or name {} with --remote-build, or put that in {}share/igt/builds.",
          name, prefix));
}

}  // namespace

Connection::Connection(const std::string& tool, const RemoteOptions& options, bool quiet)
    : tool_(tool), options_(options), quiet_(quiet) {
  const std::string chosen = environment_value("IGT_SSH");
  if (chosen.empty() && !find_on_path("ssh"))
    throw Error("there is no ssh on PATH", "Install an OpenSSH client, or set IGT_SSH.");
  const std::string bootstrap =
      fmt::format(fmt::runtime(kBootstrap), fmt::arg("command", kCommand), fmt::arg("tool", tool),
                  fmt::arg("version", std::string(kVersion) + " " + kGreeting));
  Pipe to = make_pipe(), from = make_pipe();
  ssh_ = start({"sh", "-c", "exec " + (chosen.empty() ? "ssh" : chosen) + " \"$@\"", "ssh", "-T",
                "-oServerAliveInterval=10", "-oServerAliveCountMax=3", "-oConnectTimeout=30", "--",
                options.host, bootstrap},
               to.read, from.write);
  link_.emplace(std::move(from.read), std::move(to.write));
}

Connection::~Connection() {
  if (ssh_ == 0) return;
  kill(ssh_, SIGKILL);
  wait_for(ssh_);
}

int Connection::exit_status() { return wait_for(std::exchange(ssh_, 0)); }

// Whatever else the login shell prints is passed over.
bool Connection::open(int stop) {
  constexpr std::string_view kSystem = "igt-system ";
  Build build;
  for (pollfd stopped{stop, POLLIN, 0}; poll(&stopped, 1, 0) <= 0 && link().pump(-1, {stop});) {
    while (const auto line = link().next_line()) {
      if (ends_with(*line, kGreeting)) return true;
      if (starts_with(*line, kSystem)) {
        build = build_for(line->substr(kSystem.size()), tool_, options_);
        link().send_bytes(build.key() + "\n");
      } else if (*line == "igt-send") {
        if (!quiet_) print_notice("Copying igt to " + options_.host);
        const std::string bytes = build.pack();
        link().send_bytes(std::to_string(bytes.size()) + "\n" + bytes);
      }
    }
  }
  return false;
}

}  // namespace igt::remote
