#include "caller.hpp"

namespace keel::test {
namespace {

/// The lower triangle is [2 . . .; 1 2 . .; 1 0 4 .; 0 1 2 1], in blocks of 2. The nines lie outside it.
template <class TypeParam>
struct CTrsm : Caller {
  CTrsm() { keel_trsm_plan_create(context, &made); }
  CTrsm(const CTrsm&) = delete;
  CTrsm& operator=(const CTrsm&) = delete;
  ~CTrsm() override { keel_trsm_plan_destroy(context, made); }

  /// Every argument of the three phases, all of them good.
  struct Call {
    keel_trsm_plan* plan;
    keel_trsm_options options;
    const TypeParam* alpha;
    keel_sparse A;
    keel_dense B;
    keel_dense X;
    bool null_options = false;
    bool null_matrix = false;
  };

  Call good(int base = 0, double last_pivot = 1) {
    const auto sides = [&](const std::vector<double>& values) {
      return keel_dense{upload(numbers<TypeParam>(values)), 0, 4, 1, 4, KEEL_COLUMN_MAJOR};
    };
    return {made,
            {sizeof(keel_trsm_options), KEEL_LOWER, KEEL_DIAGONAL_TRIANGULAR, KEEL_OP_NONE, KEEL_OP_NONE},
            &two,
            sparse<TypeParam>({0, 1, 3}, {0, 0, 1}, {2, 9, 1, 2, 1, 0, 0, 1, 4, 9, 2, last_pivot}, base, 2),
            sides({2, 5, 13, 12}),
            sides({7, 7, 7, 7})};
  }

  static const keel_trsm_options* options(const Call& call) { return call.null_options ? nullptr : &call.options; }
  static const keel_sparse* matrix(const Call& call) { return call.null_matrix ? nullptr : &call.A; }
  keel_status size(const Call& call) {
    return KEEL_C(trsm_buffer_size)(context, options(call), matrix(call), call.B.cols, &bytes);
  }
  keel_status analyse(const Call& call) {
    return KEEL_C(trsm_analysis)(context, call.plan, options(call), matrix(call));
  }
  keel_status solve(const Call& call) {
    return KEEL_C(trsm)(context, call.plan, options(call), call.alpha, matrix(call), call.B, call.X);
  }

  std::int64_t pivot() {
    std::int64_t position = -9;
    const keel_status status = keel_trsm_zero_pivot(context, made, &position);
    EXPECT_EQ(status, position < 0 ? KEEL_SUCCESS : KEEL_BAD_PIVOT);
    return position;
  }

  TypeParam two = 2;
  keel_trsm_plan* made = nullptr;
  std::size_t bytes = 9;
};
TYPED_TEST_SUITE(CTrsm, Scalars);

TYPED_TEST(CTrsm, SolvesInEitherBaseAndPointerModeWithoutAllocating) {
  for (const int base : {0, 1}) {
    auto call = this->good(base);
    if (base == 1) call.alpha = static_cast<TypeParam*>(this->upload(numbers<TypeParam>({2})).data);
    keel_set_pointer_mode(this->context, base == 1 ? KEEL_POINTERS_TO_DEVICE : KEEL_POINTERS_TO_HOST);
    EXPECT_STATUS(this->size(call), KEEL_SUCCESS);
    EXPECT_STATUS(keel_set_workspace(this->context, this->upload(std::vector<char>(this->bytes))), KEEL_SUCCESS);
    EXPECT_STATUS(this->analyse(call), KEEL_SUCCESS);
    EXPECT_EQ(activity_of([&] { EXPECT_STATUS(this->solve(call), KEEL_SUCCESS); }).allocations, 0);
    EXPECT_EQ(this->template download<TypeParam>(call.X.buffer), numbers<TypeParam>({2, 4, 6, 8}));
  }
}

TYPED_TEST(CTrsm, KeepsAnAnalysisForEachTriangleAndOp) {
  const auto forward = this->good();
  auto backward = forward;
  backward.options.op_a = backward.options.op_x = KEEL_OP_TRANSPOSE;
  backward.B = backward.X = {this->upload(numbers<TypeParam>({7, 9, 8, 9, 20, 9, 4})), 0, 1, 4, 2, KEEL_COLUMN_MAJOR};
  EXPECT_STATUS(this->solve(forward), KEEL_NOT_ANALYSED);
  EXPECT_STATUS(this->analyse(forward), KEEL_SUCCESS);
  EXPECT_STATUS(this->solve(backward), KEEL_NOT_ANALYSED);
  EXPECT_STATUS(this->analyse(backward), KEEL_SUCCESS);
  EXPECT_STATUS(this->solve(forward), KEEL_SUCCESS);
  EXPECT_STATUS(this->solve(backward), KEEL_SUCCESS);
  EXPECT_EQ(this->template download<TypeParam>(backward.X.buffer), numbers<TypeParam>({2, 9, 4, 9, 6, 9, 8}));

  auto unit = forward;
  unit.options.diagonal = KEEL_DIAGONAL_UNIT;
  EXPECT_STATUS(this->solve(unit), KEEL_NOT_ANALYSED);
  EXPECT_STATUS(this->analyse(unit), KEEL_SUCCESS);
  EXPECT_STATUS(this->solve(unit), KEEL_SUCCESS);

  EXPECT_STATUS(keel_trsm_clear(this->context, this->made), KEEL_SUCCESS);
  EXPECT_STATUS(this->solve(unit), KEEL_NOT_ANALYSED);
  EXPECT_STATUS(this->solve(backward), KEEL_NOT_ANALYSED);
}

TYPED_TEST(CTrsm, ReportsPivotsFromTheBaseUntilTheyAreRepaired) {
  EXPECT_EQ(this->pivot(), -1);
  for (const int base : {0, 1}) {
    const auto singular = this->good(base, 0);
    this->analyse(singular);
    EXPECT_EQ(this->pivot(), -1);
    EXPECT_STATUS(this->solve(singular), KEEL_SUCCESS);
    EXPECT_EQ(this->pivot(), 1 + base);
    this->solve(this->good(base));
    EXPECT_EQ(this->pivot(), -1);

    auto without_blocks = singular;
    without_blocks.A = this->template sparse<TypeParam>({0, 0, 0}, {}, {}, base, 2);
    EXPECT_STATUS(this->analyse(without_blocks), KEEL_SUCCESS);
    EXPECT_EQ(this->pivot(), base);
  }
  const keel_buffer position = this->upload(std::vector<std::int64_t>{-9});
  keel_set_pointer_mode(this->context, KEEL_POINTERS_TO_DEVICE);
  EXPECT_STATUS(keel_trsm_zero_pivot(this->context, this->made, static_cast<std::int64_t*>(position.data)),
                KEEL_BAD_PIVOT, "block row 1");
  EXPECT_THAT(this->template download<std::int64_t>(position), ElementsAre(1));
  keel_set_pointer_mode(this->context, KEEL_POINTERS_TO_HOST);
  keel_trsm_clear(this->context, this->made);
  EXPECT_EQ(this->pivot(), -1);
}

TYPED_TEST(CTrsm, AsksNothingOfAnEmptyProblemButItsSizes) {
  for (const int block_rows : {0, 2}) {
    auto call = this->good();
    call.A = {block_rows, block_rows, 5, 2, 0, KEEL_ROW_MAJOR, {}, {}, {}};
    call.B = call.X = {{}, 0, Size{2} * block_rows, block_rows == 0 ? 3 : 0, -1, KEEL_COLUMN_MAJOR};
    call.alpha = nullptr;
    EXPECT_STATUS(this->size(call), KEEL_SUCCESS);
    EXPECT_EQ(this->bytes, 0);
    EXPECT_STATUS(this->analyse(call), block_rows == 0 ? KEEL_SUCCESS : KEEL_INVALID_POINTER);
    EXPECT_STATUS(this->solve(call), KEEL_SUCCESS);
    EXPECT_EQ(this->pivot(), -1);
    call.A.block_size = 0;
    EXPECT_STATUS(this->solve(call), KEEL_INVALID_SIZE, "block size");
  }
}

TYPED_TEST(CTrsm, FollowsTheTableOfStatuses) {
  using Args = typename TestFixture::Call;
  struct Row {
    void (*spoil)(Args&);
    keel_status status;
    const char* text;
    std::string phases = "size, analyse, solve";
  };
  const std::vector<Row> table{
      {[](Args& c) { c.null_options = true; }, KEEL_INVALID_POINTER, "options is"},
      {[](Args& c) { c.null_matrix = true; }, KEEL_INVALID_POINTER, "A is"},
      {[](Args& c) { c.plan = nullptr; }, KEEL_INVALID_POINTER, "plan is", "analyse, solve"},
      {[](Args& c) { c.options.size = 0; }, KEEL_INVALID_SIZE, "options.size"},
      {[](Args& c) { c.options.size += 8; }, KEEL_NOT_IMPLEMENTED, "options.size"},
      {[](Args& c) { c.options.triangle = 2; }, KEEL_INVALID_VALUE, "triangle"},
      {[](Args& c) { c.options.diagonal = 3; }, KEEL_INVALID_VALUE, "diagonal"},
      {[](Args& c) { c.options.op_a = -1; }, KEEL_INVALID_VALUE, "op_a"},
      {[](Args& c) { c.options.op_x = 3; }, KEEL_INVALID_VALUE, "op_x"},
      {[](Args& c) { c.A.block_layout = 2; }, KEEL_INVALID_VALUE, "block_layout"},
      {[](Args& c) { c.A.base = 2; }, KEEL_INVALID_VALUE, "base"},
      {[](Args& c) { c.A.block_rows = c.A.block_cols = -1; }, KEEL_INVALID_SIZE, "block_rows"},
      {[](Args& c) { c.A.block_cols = 3; }, KEEL_INVALID_SIZE, "block_cols"},
      {[](Args& c) { c.A.blocks = -1; }, KEEL_INVALID_SIZE, "blocks"},
      {[](Args& c) { c.A.block_size = 0; }, KEEL_INVALID_SIZE, "block size"},
      {[](Args& c) { c.B.cols = c.X.cols = -1; }, KEEL_INVALID_SIZE, "negative", "size, solve"},
      {[](Args& c) { c.X.cols = 0; }, KEEL_INVALID_SIZE, "right-hand sides", "solve"},
      {[](Args& c) { c.B.rows = 3; }, KEEL_INVALID_SIZE, "row count", "solve"},
      {[](Args& c) { c.B.ld = 3; }, KEEL_INVALID_SIZE, "B.ld", "solve"},
      {[](Args& c) { c.X.ld = -4; }, KEEL_INVALID_SIZE, "X.ld", "solve"},
      {[](Args& c) { c.A.offsets = {}; }, KEEL_INVALID_POINTER, "A.offsets"},
      {[](Args& c) { c.A.columns = {}; }, KEEL_INVALID_POINTER, "A.columns"},
      {[](Args& c) { c.A.values = {}; }, KEEL_INVALID_POINTER, "A.values"},
      {[](Args& c) { c.A.values = c.A.columns = {}; }, KEEL_INVALID_POINTER, "A.columns"},
      {[](Args& c) { c.A.values.bytes -= 1; }, KEEL_BUFFER_TOO_SMALL, "A.values"},
      {[](Args& c) { c.A.base = 1; }, KEEL_INVALID_STRUCTURE, "A", "analyse"},
      {[](Args& c) { c.alpha = nullptr; }, KEEL_INVALID_POINTER, "alpha", "solve"},
      {[](Args& c) { c.B.buffer = {}; }, KEEL_INVALID_POINTER, "B is", "solve"},
      {[](Args& c) { c.X.buffer = {}; }, KEEL_INVALID_POINTER, "X is", "solve"},
      // Of two faults, the earlier in the order of the checks is reported.
      {[](Args& c) { c.A.base = c.options.op_a = 3; }, KEEL_INVALID_VALUE, "op_a"},
      {[](Args& c) { c.A.base = c.A.block_size = -1; }, KEEL_INVALID_VALUE, "base"},
      {[](Args& c) { c.X.ld = static_cast<Size>((c.A.offsets = {}).bytes); }, KEEL_INVALID_SIZE, "X.ld", "solve"}};
  const Args good = this->good();
  this->analyse(good);
  for (const Row& row : table) {
    Args call = good;
    row.spoil(call);
    for (const auto& [name, phase] :
         {std::pair("size", &TestFixture::size), std::pair("analyse", &TestFixture::analyse),
          std::pair("solve", &TestFixture::solve)}) {
      if (row.phases.find(name) == std::string::npos) continue;
      EXPECT_STATUS((this->*phase)(call), row.status, row.text) << name;
    }
  }
  EXPECT_EQ(this->bytes, 9);
  EXPECT_EQ(this->template download<TypeParam>(good.X.buffer), numbers<TypeParam>({7, 7, 7, 7}));

  std::int64_t position = 0;
  EXPECT_STATUS(KEEL_C(trsm_buffer_size)(this->context, &good.options, &good.A, 1, nullptr), KEEL_INVALID_POINTER,
                "bytes");
  EXPECT_STATUS(keel_trsm_zero_pivot(this->context, nullptr, &position), KEEL_INVALID_POINTER, "plan");
  EXPECT_STATUS(keel_trsm_zero_pivot(this->context, this->made, nullptr), KEEL_INVALID_POINTER, "position");
  EXPECT_STATUS(keel_trsm_clear(this->context, nullptr), KEEL_INVALID_POINTER, "plan");
  keel_context* const kept = std::exchange(this->context, nullptr);
  EXPECT_THAT((std::vector<keel_status>{this->size(good), this->analyse(good), this->solve(good),
                                        keel_trsm_clear(nullptr, this->made),
                                        keel_trsm_zero_pivot(nullptr, this->made, &position)}),
              testing::Each(KEEL_INVALID_HANDLE));
  this->context = kept;
}

}  // namespace
}  // namespace keel::test
