#pragma once

#include <list>
#include "cli/outputs/output_file.h"
#include "model/recording.h"
#include "record/disk_writer.h"

namespace igt {

// The files to which a recording is written while its program runs.
class SavedTraces {
 public:
  // The files must outlive it.
  void begin(std::vector<OutputFile>& files);

  // Null where there is none.
  OutputFile* first() { return traces_.empty() ? nullptr : &traces_.front().file; }
  uint64_t bytes() const { return bytes_; }

  // False where the bytes were dropped. `waits` is as for DiskWriter.
  bool push(const std::string& bytes, bool waits);

  // The program has done some work, so an earlier trace need no longer keep its name.
  void show();

  // False where one could not be written, which the recording then notes. With `keeps_earlier`,
  // files that held an earlier trace keep that.
  bool finish(Recording& recording, bool keeps_earlier);

  // Says where they are, after the report.
  void announce(bool quiet);

 private:
  struct Saved {
    explicit Saved(OutputFile& output) : file(output), writer(output.begin()) {}
    OutputFile& file;
    DiskWriter writer;
  };

  bool settle(Saved& trace, Recording& recording) const;

  std::list<Saved> traces_;
  uint64_t bytes_ = 0;
  bool keeps_earlier_ = false;
};

// The facts of every recording: its command, its host, its start and igt's version.
void state_run_facts(Recording& recording, const std::vector<std::string>& command);

// The last row of a whole trace.
End own_cost();

}  // namespace igt
