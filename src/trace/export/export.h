// A trace in other tools' formats. Each holds every record, so that igt reads it back whole.
#pragma once

#include "base/sink.h"
#include "trace/trace.h"

namespace igt {

void export_chrome(Trace& trace, const Sink& sink);
void export_perfetto(Trace& trace, const Sink& sink);
void export_sqlite(Trace& trace, const Sink& sink);
void export_csv(Trace& trace, const Sink& sink);

inline void export_native(Trace& trace, const Sink& sink) { trace.copy_bytes(sink); }

}  // namespace igt
