#pragma once

#include <string>

#include "base/file.h"

namespace igt {

// New content for a file that has some, which stays as it is until commit(). The draft is renamed
// over it, with its owner and permissions. Where a rename cannot do that, as for a file with hard
// links or in a folder that is read-only, the draft is copied into it.
class Replacement {
 public:
  // `earlier` is that file, open for writing. It must outlive this.
  Replacement(std::string path, int earlier);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() { withdraw(); }

  int draft() const { return draft_.get(); }

  // Gives the draft the file's name while it is still being written, where that can be done. The
  // earlier file waits as NAME.previous.
  void show();

  // False on failure, with errno set.
  bool commit();

  // Puts the earlier file back, and keeps the draft as NAME.partial. Returns that name, or nothing
  // where it could not be kept.
  std::string set_aside();

 private:
  bool open_beside();
  bool name_draft();
  bool copy_into_earlier() const;
  std::string move_to_free_name(const std::string& from, const char* suffix) const;
  void withdraw();

  const std::string path_;
  const int earlier_;
  Fd draft_;
  bool is_beside_ = false;
  std::string draft_name_;    // empty while it has none, or has the file's
  std::string earlier_name_;  // while the draft has the file's
};

}  // namespace igt
