#include "progress.hpp"

#include <unistd.h>

#include <iostream>

namespace keel::tools {

ProgressLine::ProgressLine(const std::string& text) : visible_(isatty(STDERR_FILENO) != 0) { show(text); }

ProgressLine::~ProgressLine() { show(""); }

bool ProgressLine::due() const {
  return visible_ && std::chrono::steady_clock::now() - shown_ > std::chrono::milliseconds(200);
}

void ProgressLine::show(const std::string& text) {
  if (visible_) std::cerr << "\r\033[K" << text << std::flush;
  shown_ = std::chrono::steady_clock::now();
}

}  // namespace keel::tools
