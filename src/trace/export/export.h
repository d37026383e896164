// A trace in other tools' formats. Each holds every record, so that igt reads it back whole.
#pragma once

#include "trace/trace.h"

namespace igt {

using ByteSink = std::function<void(std::string_view)>;

void export_chrome(Trace& trace, const ByteSink& sink);
void export_perfetto(Trace& trace, const ByteSink& sink);
void export_sqlite(Trace& trace, const ByteSink& sink);
void export_csv(Trace& trace, const ByteSink& sink);

inline void export_native(Trace& trace, const ByteSink& sink) { trace.copy_bytes(sink); }

}  // namespace igt
