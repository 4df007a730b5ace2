// Any text is either refused with a FileError, or gives a valid matrix that survives being written and read again.
#include <keel/csr_file.hpp>

#include <sstream>

namespace {

keel::MatrixMarketReader reader_of(std::istream& stream) { return {stream, "fuzz", {1000, 100000}}; }

template <class Scalar>
std::string rewritten(const std::string& text) {
  const keel::Context context;
  std::istringstream in(text);
  std::ostringstream out;
  const auto A = keel::read_csr<Scalar>(context, reader_of(in));
  keel::write_matrix_market(context, out,
                            keel::CsrMatrix(context, A.rows(), A.cols(), A.offsets(), A.columns(), A.values()));
  return out.str();
}

template <class Scalar>
void exercise(const std::string& text) {
  std::string once;
  try {
    once = rewritten<Scalar>(text);
    std::istringstream in(text);
    static_cast<void>(keel::read_dense<Scalar>(keel::Context(), reader_of(in)));
  } catch (const keel::FileError&) {
    if (once.empty()) return;
  }
  if (rewritten<Scalar>(once) != once) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Kokkos::ScopeGuard kokkos;
  const std::string text(data, data + size);
  exercise<double>(text);
  exercise<Kokkos::complex<float>>(text);
  return 0;
}
