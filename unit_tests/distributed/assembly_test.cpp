#include "divided.hpp"
#include "support/models.hpp"

#include <keel/distributed_assembly.hpp>
#include <keel/distributed_dirichlet.hpp>

namespace keel::test {
namespace {

constexpr int mesh_nodes = 40;
constexpr int corners = 3;

template <class Scalar>
struct AssemblyOverRanks : Divided<Scalar> {
  /// A rank's elements, anywhere in the mesh, with small whole numbers whose sums are exact.
  struct Elements {
    std::vector<Size> nodes;
    std::vector<Scalar> matrices;
    std::vector<Scalar> loads;
  };

  static Elements elements_of(int rank, int d, int seed) {
    Random mesh(rank);
    Random random(100 * seed + rank);
    const auto whole_number = [&] {
      return number<Scalar>(static_cast<double>(random.below(9)), static_cast<double>(random.below(3)));
    };
    Elements own;
    for (int k = 0; k < (rank == 1 ? 0 : 30) * corners; ++k) own.nodes.push_back(mesh.below(mesh_nodes + 1) - 1);
    for (int node = 0; rank == 0 && node < mesh_nodes; ++node) own.nodes.insert(own.nodes.end(), {node, -1, -1});
    std::generate_n(std::back_inserter(own.loads), own.nodes.size() * d, whole_number);
    std::generate_n(std::back_inserter(own.matrices), own.loads.size() * corners * d, whole_number);
    return own;
  }

  /// Of all the ranks' elements.
  [[nodiscard]] std::pair<Assembly<Scalar>, std::vector<Scalar>> sum_on_host(int d, int seed) const {
    Assembly<Scalar> A(mesh_nodes * d);
    std::vector<Scalar> b(mesh_nodes * d);
    for (int other = 0; other < this->ranks; ++other) {
      const Elements own = elements_of(other, d, seed);
      const auto unknown = [&](std::size_t k) {
        return own.nodes[k / d] < 0 ? -1 : static_cast<int>(own.nodes[k / d] * d + k % d);
      };
      const std::size_t side = corners * d;
      for (std::size_t i = 0; i < own.loads.size(); ++i) {
        if (unknown(i) < 0) continue;
        b[unknown(i)] += own.loads[i];
        for (std::size_t j = 0; j < side; ++j) {
          if (const int column = unknown(i / side * side + j); column >= 0)
            A.rows[unknown(i)][column] += own.matrices[i * side + j];
        }
      }
    }
    return {A, b};
  }

  static void eliminate_on_host(const std::map<int, Scalar>& fixed, Assembly<Scalar>& A, std::vector<Scalar>& b) {
    for (int i = 0; i < static_cast<int>(b.size()); ++i) {
      for (auto& [j, entry] : A.rows[i]) {
        if (fixed.count(i) + fixed.count(j) == 0) continue;
        if (fixed.count(i) == 0) b[i] -= entry * fixed.at(j);
        entry = i != j ? Scalar{} : entry == Scalar{} ? Scalar{1} : entry;
        if (i == j) b[i] = entry * fixed.at(i);
      }
    }
  }

  template <class Matrix>
  void expect_rows(const Matrix& A, const Assembly<Scalar>& all) const {
    const auto expected = this->own(all.matrix());
    EXPECT_EQ(A.cols(), expected.cols());
    EXPECT_EQ(items_of(A.offsets()), items_of(expected.offsets()));
    EXPECT_EQ(items_of(A.columns()), items_of(expected.columns()));
    EXPECT_EQ(items_of(A.values()), items_of(expected.values()));
  }
};
TYPED_TEST_SUITE(AssemblyOverRanks, Scalars, );

TYPED_TEST(AssemblyOverRanks, AddsEveryRanksElementsAndFixesUnknowns) {
  using Right = Kokkos::LayoutRight;
  for (const Division division : divisions) {
    this->divide(mesh_nodes, division);
    const auto mesh = view_of(this->elements_of(this->rank, 1, 0).nodes);
    const Size count = mesh.size() / corners;
    const DistributedAssemblyPlan plan(this->context, Partition(this->communicator, this->last - this->first),
                                       Kokkos::View<Size**, Right>(mesh.data(), count, corners));
    for (const int d : {1, 2}) {
      this->divide(mesh_nodes, division, d);
      typename DistributedMatrix<TypeParam>::template OwnRows<int> A;
      for (const int seed : {1, 2}) {
        const auto own = this->elements_of(this->rank, d, seed);
        const auto matrices = view_of(own.matrices);
        const auto loads = view_of(own.loads);
        const Kokkos::View<TypeParam***, Right> values(matrices.data(), count, corners * d, corners * d);
        seed == 1 ? static_cast<void>(A = assemble(this->context, plan, values))
                  : assemble(this->context, plan, values, A);
        const auto b = view_of(std::vector(this->last - this->first, nan<TypeParam>));
        assemble(this->context, plan, Kokkos::View<TypeParam**, Right>(loads.data(), count, corners * d), b);
        auto [expected, rhs] = this->sum_on_host(d, seed);
        this->expect_rows(A, expected);
        EXPECT_EQ(items_of(b), this->part_of(rhs, this->first, this->last));

        // Each rank fixes a row of its choice, and all fix row 39.
        const auto rows = view_of<Size>({3 * this->rank, 39});
        const auto given = vector_of<TypeParam>({2, 1.0 + this->rank});
        const auto lifted = view_of(items_of(b));
        lift_dirichlet(this->context, this->communicator, rows, given, A, lifted);
        this->expect_rows(A, expected);
        eliminate_dirichlet(this->context, this->communicator, rows, given, A, b);
        EXPECT_EQ(items_of(lifted), items_of(b));

        // A second call may repeat the values, but not change them, even if one rank alone asks for it.
        eliminate_dirichlet(this->context, this->communicator, rows, given, A, b);
        const auto changed = vector_of<TypeParam>({this->rank == 0 ? 5.0 : 2.0, 1.0 + this->rank});
        EXPECT_TRUE(refuses(ErrorCode::invalid_value, "unknown 0 was already eliminated",
                            [&] { eliminate_dirichlet(this->context, this->communicator, rows, changed, A, b); }));
        std::map<int, TypeParam> fixed{{39, number<TypeParam>(this->ranks)}};
        for (int other = 0; other < this->ranks; ++other) fixed.emplace(3 * other, 2);
        this->eliminate_on_host(fixed, expected, rhs);
        this->expect_rows(A, expected);
        EXPECT_EQ(items_of(b), this->part_of(rhs, this->first, this->last));
      }
    }
  }
}

using FaultyAssembly = Divided<double>;

TEST_F(FaultyAssembly, IsRefusedOnAllRanksBeforeAnythingIsWritten) {
  const Partition nodes(communicator, 2);
  const Kokkos::View<Size**> elements("elements", 1, 1);
  Kokkos::deep_copy(elements, is_last() ? 2 * ranks : 0);
  const auto make = [&] { return DistributedAssemblyPlan(context, nodes, elements); };
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "element 0 has index", make));
  Kokkos::deep_copy(elements, 2 * rank);
  const auto plan = make();
  const Kokkos::View<double***> values("values", 1, 1, 1);
  const auto A = assemble(context, plan, values);
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "values.extent(0)",
                      [&] { assemble(context, plan, Kokkos::View<double***>("values", is_last() ? 2 : 1, 1, 1), A); }));
  const auto b = vector_of<double>({5, 5});
  const auto fix = [&](Size row) {
    eliminate_dirichlet(context, communicator, view_of<Size>({0, row}), vector_of<double>({1, 1}), A, b);
  };
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "no diagonal", [&] { fix(2 * ranks - 1); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "outside 0 to", [&] { fix(is_last() ? -1 : 0); }));
  EXPECT_THAT(items_of(b), ElementsAre(5, 5));
}

}  // namespace
}  // namespace keel::test
