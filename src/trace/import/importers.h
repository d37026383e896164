// One function for each kind of file. Each throws where it can make no sense of it.
#pragma once

#include "trace/import/builder.h"
#include "trace/import/database.h"
#include "trace/import/source.h"

namespace igt {

Trace import_chrome(Source& source, ImportedTrace& trace);

// Nothing where the database is of another kind.
std::optional<Trace> import_nvprof(Database& database, ImportedTrace& trace);
std::optional<Trace> import_nsys(Database& database, ImportedTrace& trace);
std::optional<Trace> import_exported_database(Database& database, ImportedTrace& trace);

// These read what igt export wrote, and no other tool's.
bool is_exported_csv(std::string_view start);
Trace import_exported_csv(Source& source, ImportedTrace& trace);
bool is_exported_perfetto(std::string_view start);
Trace import_exported_perfetto(Source& source, ImportedTrace& trace);

}  // namespace igt
