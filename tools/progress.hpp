#pragma once

#include <chrono>
#include <string>

namespace keel::tools {

/// One line on standard error that says what is going on, if that is a terminal. It is erased at the end.
class ProgressLine {
 public:
  explicit ProgressLine(const std::string& text);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  [[nodiscard]] bool visible() const { return visible_; }
  /// True when it is time to show something new.
  [[nodiscard]] bool due() const;
  void show(const std::string& text);

 private:
  bool visible_;
  std::chrono::steady_clock::time_point shown_;
};

/// Returns `work()`, and shows `text` meanwhile.
template <class Work>
auto while_showing(const std::string& text, const Work& work) {
  const ProgressLine line(text);
  return work();
}

}  // namespace keel::tools
