#include "tools/prof/debug/line_editor.h"

#include <histedit.h>
#include <poll.h>

#include <clocale>
#include <utility>

#include "base/strings.h"

namespace igt {

struct LineEditor::State {
  using File = std::unique_ptr<FILE, int (*)(FILE*)>;

  // libedit reads characters by the locale, which igt otherwise leaves alone.
  class InUtf8 {
   public:
    InUtf8() {
      static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
      before_ = uselocale(kUtf8);
    }
    InUtf8(const InUtf8&) = delete;
    InUtf8& operator=(const InUtf8&) = delete;
    ~InUtf8() { uselocale(before_); }

   private:
    locale_t before_;
  };

  std::string prompt;
  File terminal{std::fopen("/dev/tty", "r+e"), std::fclose};
  File complaints{std::fopen("/dev/null", "we"),
                  std::fclose};  // of terminals that it does not know
  std::unique_ptr<History, void (*)(History*)> lines{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor{nullptr, el_end};
};

LineEditor::LineEditor(std::unique_ptr<State> state) : state_(std::move(state)) {}

LineEditor::~LineEditor() { discard_line(); }

std::unique_ptr<LineEditor> LineEditor::open(std::string prompt) {
  constexpr int kLinesKept = 1000;
  const State::InUtf8 utf8;
  auto state = std::make_unique<State>();
  if (!state->terminal || !state->complaints) return nullptr;
  state->prompt = std::move(prompt);
  state->editor.reset(
      el_init("igt", state->terminal.get(), state->terminal.get(), state->complaints.get()));
  EditLine* editor = state->editor.get();
  if (editor == nullptr) return nullptr;
  HistEvent event;
  history(state->lines.get(), &event, H_SETSIZE, kLinesKept);
  history(state->lines.get(), &event, H_SETUNIQUE, 1);
  el_set(editor, EL_HIST, history, state->lines.get());
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_CLIENTDATA, state->prompt.data());
  el_set(
      editor, EL_PROMPT, +[](EditLine* asking) {
        void* text = nullptr;
        el_get(asking, EL_CLIENTDATA, &text);
        return static_cast<char*>(text);
      });
  return std::unique_ptr<LineEditor>(new LineEditor(std::move(state)));
}

int LineEditor::terminal() const { return fileno(state_->terminal.get()); }

void LineEditor::show_prompt() {
  const State::InUtf8 utf8;
  std::exchange(is_editing_, true) ? el_set(state_->editor.get(), EL_REFRESH)
                                   : el_set(state_->editor.get(), EL_UNBUFFERED, 1);
}

void LineEditor::discard_line() {
  if (std::exchange(is_editing_, false)) el_set(state_->editor.get(), EL_UNBUFFERED, 0);
}

std::optional<std::string> LineEditor::take_line() {
  const State::InUtf8 utf8;
  for (pollfd ready{terminal(), POLLIN, 0}; is_editing_ && poll(&ready, 1, 0) > 0;) {
    int count = 0;
    const char* text = el_gets(state_->editor.get(), &count);
    // What follows the count is left over from earlier lines.
    std::string line =
        text != nullptr && count > 0 ? std::string(text, static_cast<size_t>(count)) : "";
    has_ended_ = (ready.revents & (POLLHUP | POLLERR)) != 0 || line == "\x04";
    if (!has_ended_ && !ends_with(line, "\n")) continue;
    discard_line();
    if (has_ended_) break;
    line.pop_back();
    HistEvent event;
    if (!trim(line).empty()) history(state_->lines.get(), &event, H_ENTER, line.c_str());
    return line;
  }
  return std::nullopt;
}

}  // namespace igt
