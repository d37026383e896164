// What an importer is made of. importers.cpp lists them.
#pragma once

#include "trace/import/builder.h"
#include "trace/import/database.h"
#include "trace/import/source.h"

namespace igt {

// It reads either a stream of bytes or an SQLite database, and throws where it can make no sense of
// a file that is of its kind.
struct Importer {
  // By the first bytes, with any gzip taken off.
  bool (*recognises)(std::string_view start) = nullptr;
  Trace (*read)(Source& source, ImportedTrace& trace) = nullptr;

  // Nothing where the database is of another kind.
  std::optional<Trace> (*read_database)(Database& database, ImportedTrace& trace) = nullptr;
};

// The first that takes a file reads it.
const std::vector<const Importer*>& all_importers();

}  // namespace igt
