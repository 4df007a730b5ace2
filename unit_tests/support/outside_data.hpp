// Real matrices and their right answers, from the folder that KEEL_TEST_DATA names.
#pragma once

#include "vectors.hpp"

#include <keel/matrix_market.hpp>

#include <filesystem>
#include <fstream>
#include <map>

namespace keel::test {

/// A line of an expected.tsv, by heading.
using Expected = std::map<std::string, std::string>;

class OutsideData : public testing::Test {
 protected:
  void SetUp() override {
    const char* const folder = std::getenv("KEEL_TEST_DATA");
    if (folder == nullptr) GTEST_SKIP() << "KEEL_TEST_DATA is not set";
    root = folder;
  }

  /// Calls `check(Scalar{}, path, expected)` for each file of a folder, in double precision.
  /// A build without complex<double> leaves the complex files out.
  template <class Check>
  void for_each_file(const char* folder, const Check& check) const {
    std::ifstream table(root / folder / "expected.tsv");
    std::string headings;
    ASSERT_TRUE(std::getline(table, headings)) << "no expected.tsv in " << root / folder;
    for (std::string line; std::getline(table, line);) {
      Expected expected;
      std::istringstream keys(headings);
      std::istringstream values(line);
      for (std::string key; keys >> key;) std::getline(values, expected[key], '\t');
      const std::string path = root / folder / expected["file"];
      SCOPED_TRACE(path);
      const auto if_it_suits = [&](auto zero) {
        if constexpr (std::is_same_v<RealOf<decltype(zero)>, double>) {
          if (detail::is_complex<decltype(zero)> == (expected["field"] == "complex")) check(zero, path, expected);
        }
      };
#define KEEL_CALL(Scalar, function) function(Scalar{});  // NOLINT(bugprone-macro-parentheses): a type
      KEEL_FOR_EACH_SCALAR(KEEL_CALL, if_it_suits)
#undef KEEL_CALL
    }
  }

  std::filesystem::path root;
};

}  // namespace keel::test
