#include "present/view/view_server.h"

#include <fmt/core.h>
#include <sys/random.h>

#include "base/bytes.h"
#include "base/strings.h"

namespace igt {
namespace {

// More than a browser has connections, so a slow answer never holds up a quick one.
constexpr size_t kWorkers = 8;
constexpr const char* kText = "text/plain; charset=utf-8";

std::string random_token() {
  std::array<uint8_t, 16> bytes{};
  if (getrandom(bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size()))
    throw errno_error("cannot make a token for the URL");
  return hex_digits(bytes_of(bytes));
}

// The page states its own, with the hashes of its script and style.
std::string policy_of_page() {
  const std::string_view page = viewer_page();
  const size_t start = page.find("default-src");
  return std::string(page.substr(start, page.find('"', start) - start)) +
         "; frame-ancestors 'none'";
}

// A tunnel may use any port. Any other name could be a stranger's that resolves to this machine.
bool names_loopback(std::string_view host) {
  const size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

// It takes as long wherever they differ.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < secret.size(); ++i) difference |= text[i] ^ secret[i];
  return difference == 0;
}

}  // namespace

ViewServer::ViewServer(Documents& documents, uint16_t port)
    : documents_(documents),
      prefix_("/" + random_token() + "/"),
      policy_(policy_of_page()),
      server_({"127.0.0.1", port}, kWorkers, [this](const HttpRequest& request) {
        HttpResponse response = answer(request);
        response.headers.insert(response.headers.end(),
                                {{"Content-Security-Policy", policy_},
                                 {"X-Content-Type-Options", "nosniff"},
                                 {"Referrer-Policy", "no-referrer"},
                                 {"Cross-Origin-Resource-Policy", "same-origin"},
                                 {"Cache-Control", "no-store"}});
        return response;
      }) {}

HttpResponse ViewServer::answer(const HttpRequest& request) {
  if (!names_loopback(request.host))
    return {403, kText, "igt view answers only to localhost. From afar, use an ssh tunnel.\n"};
  if (!starts_with_secret(request.path + "/", prefix_))
    return {403, kText, "Open the whole URL that igt view printed. Each start has a new one.\n"};
  if (!request.only_reads) return {405, kText, "Only GET and HEAD are served.\n"};
  if (request.path.size() < prefix_.size()) return {302, kText, "", {{"Location", prefix_}}};
  const std::string route = request.path.substr(prefix_.size());
  if (route.empty()) return {200, "text/html; charset=utf-8", std::string(viewer_page())};
  try {
    if (auto json = documents_.answer({route, request.query}))
      return {200, "application/json", std::move(*json)};
    return {404, kText, "There is no such page.\n"};
  } catch (const Error& error) {
    return {400, kText, std::string(error.what()) + ". " + error.fix()};
  }
}

}  // namespace igt
