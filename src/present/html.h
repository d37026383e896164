// The viewer's page, alone or with the answers that it would get from a server.
#pragma once

#include "present/render.h"

namespace igt {

// Throws where igt was built without it.
std::string_view viewer_page();

// Writes one file that needs no server. Users' text is in it only as base64.
class SinglePage {
 public:
  explicit SinglePage(Sink sink);

  // `route` is like "report?doc=0", and must need no escaping.
  void add(std::string_view route, std::string_view json);
  void finish();

 private:
  Sink sink_;
};

// Throws where it is too large for a browser.
std::string json_for_page(const Report& report);

}  // namespace igt
