// A C program's view of keel: a context, buffers that the test owns, and the s, d, c or z form of a routine.
#pragma once

#include "support/vectors.hpp"

#include <keel.h>

namespace keel::test {

template <class Scalar>
inline constexpr std::size_t sdcz_index = (detail::is_complex<Scalar> ? 2 : 0) + (sizeof(RealOf<Scalar>) == 8 ? 1 : 0);

#define KEEL_C(name) \
  std::get<sdcz_index<TypeParam>>(std::make_tuple(keel_s##name, keel_d##name, keel_c##name, keel_z##name))

class Caller : public testing::Test {
 public:
  Caller() { EXPECT_EQ(keel_context_create(nullptr, &context), KEEL_SUCCESS); }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() override {
    for (keel_buffer& buffer : buffers_) keel_free(context, &buffer);
    keel_context_destroy(context);
  }

  template <class T>
  keel_buffer upload(const std::vector<T>& items) {
    keel_buffer buffer{};
    EXPECT_EQ(keel_allocate(context, items.size() * sizeof(T), &buffer), KEEL_SUCCESS);
    EXPECT_EQ(keel_upload(context, buffer, 0, items.data(), buffer.bytes), KEEL_SUCCESS);
    buffers_.push_back(buffer);
    return buffer;
  }

  template <class T>
  std::vector<T> download(const keel_buffer& buffer) const {
    std::vector<T> items(buffer.bytes / sizeof(T));
    EXPECT_EQ(keel_download(context, items.data(), buffer, 0, buffer.bytes), KEEL_SUCCESS);
    return items;
  }

  /// A square matrix, whose offsets and columns are given from 0 and stored from `base`.
  template <class Scalar>
  keel_sparse sparse(std::vector<int> offsets, std::vector<int> columns, const std::vector<double>& values,
                     int base = 0, int block_size = 1, int block_layout = KEEL_ROW_MAJOR) {
    for (int& offset : offsets) offset += base;
    for (int& column : columns) column += base;
    const int rows = static_cast<int>(offsets.size()) - 1;
    return {rows,
            rows,
            static_cast<int>(columns.size()),
            block_size,
            base,
            block_layout,
            upload(offsets),
            upload(columns),
            upload(numbers<Scalar>(values))};
  }

  /// Succeeds if the call had this status, and left a message that holds `text`.
  [[nodiscard]] testing::AssertionResult is(keel_status status, keel_status expected,
                                            const std::string& text = "") const {
    const std::string message = keel_message(context);
    if (status == expected && message.find(text) != std::string::npos && message.empty() == (status == KEEL_SUCCESS))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "status " << status << ", \"" << message << "\"; expected " << expected
                                       << ", \"" << text << '"';
  }

  keel_context* context = nullptr;

 private:
  std::vector<keel_buffer> buffers_;
};

template <class Scalar>
struct TypedCaller : Caller {};

#define EXPECT_STATUS(...) EXPECT_TRUE(this->is(__VA_ARGS__))

}  // namespace keel::test
