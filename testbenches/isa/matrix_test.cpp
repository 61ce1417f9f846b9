#include <gtest/gtest.h>

#include <random>

#include "isa/operations/float_formats.h"
#include "isa/operations/fused.h"
#include "testbenches/isa/machine.h"

namespace heddle::test {
namespace {

/// A matrix of small integers, whose products and sums are exact in every type.
struct SmallMatrix {
  unsigned columns;
  std::vector<int> values;

  SmallMatrix(unsigned rows, unsigned width, int least, int most, std::mt19937& random)
      : columns(width), values(rows * width) {
    for (int& value : values) value = std::uniform_int_distribution(least, most)(random);
  }
  int& operator[](MatrixPosition at) { return values.at(at.row * columns + at.column); }
};

u64 element_bits(ScalarType type, int value) {
  return is_integer(type) ? extend(value, storage_bits(type), false) : encode_float(type, value, Rounding::nearest);
}

/// Packs `elements` values for each lane into rows.
std::vector<Row> packed(ScalarType type, unsigned elements, const std::function<int(unsigned, unsigned)>& value) {
  const unsigned bits = storage_bits(type);
  std::vector<Row> rows(elements * bits / 32, Row{});
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned element = 0; element < elements; ++element) {
      const u64 word = element_bits(type, value(lane, element));
      rows[element * bits / 32][lane] |= u32(word << element * bits % 32);
      if (bits == 64) rows[element * 2 + 1][lane] = u32(word >> 32);
    }
  }
  return rows;
}

void load_source(OneOperation& operation, unsigned source, const Row* rows) {
  const Operand operand = operation.instruction.sources[source];
  std::copy_n(rows, operand.rows, operation.warp().registers + operand.index);
}

bool result_is(OneOperation& operation, const Row* rows) {
  const Operand result = operation.instruction.results[0];
  return std::equal(rows, rows + result.rows, operation.warp().rows(result));
}

void add_product(SmallMatrix& sums, SmallMatrix& a, SmallMatrix& b) {
  for (unsigned at = 0; at < sums.values.size(); ++at) {
    for (unsigned k = 0; k < a.columns; ++k) sums.values[at] += a[{at / sums.columns, k}] * b[{k, at % sums.columns}];
  }
}

struct WmmaCase {
  std::string_view words;
  MatrixShape shape;
  ScalarType factors;
  ScalarType sums;
};

TEST(Wmma, StepsOverFragmentsMultiplyWholeMatrices) {
  const WmmaCase cases[] = {
      {"m16n16k16.f32.f32", {16, 16, 16}, ScalarType::f16, ScalarType::f32},
      {"m32n8k16.f16.f16", {32, 8, 16}, ScalarType::f16, ScalarType::f16},
      {"m8n32k16.f32.bf16.bf16.f32", {8, 32, 16}, ScalarType::bf16, ScalarType::f32},
      {"m16n16k8.f32.tf32.tf32.f32", {16, 16, 8}, ScalarType::tf32, ScalarType::f32},
      {"m8n32k16.s32.s8.s8.s32", {8, 32, 16}, ScalarType::s8, ScalarType::s32},
      {"m8n8k32.s32.s4.s4.s32", {8, 8, 32}, ScalarType::s4, ScalarType::s32},
      {"m8n8k128.s32.b1.b1.s32.and.popc", {8, 8, 128}, ScalarType::b1, ScalarType::s32},
      {"m8n8k4.f64.f64.f64.f64", {8, 8, 4}, ScalarType::f64, ScalarType::f64},
  };
  std::mt19937 random(6);
  for (const WmmaCase& each : cases) {
    const int least = each.factors == ScalarType::b1 ? 0 : -4;
    SmallMatrix a(each.shape.m, each.shape.k, least, 1, random);
    SmallMatrix b(each.shape.k, each.shape.n, least, 1, random);
    SmallMatrix sums(each.shape.m, each.shape.n, 1, 9, random);
    const auto fragment = [&](Matrix matrix, ScalarType type, SmallMatrix& values) {
      return packed(type, fragment_elements(matrix, each.shape), [&](unsigned lane, unsigned element) {
        return values[fragment_position(matrix, each.shape, storage_bits(each.factors), lane, element)];
      });
    };
    const auto a_rows = fragment(Matrix::a, each.factors, a);
    const auto b_rows = fragment(Matrix::b, each.factors, b);
    const auto c_rows = fragment(Matrix::accumulator, each.sums, sums);
    add_product(sums, a, b);
    const auto d_rows = fragment(Matrix::accumulator, each.sums, sums);

    std::size_t rows_checked = 0;
    for (const WmmaStep& step : wmma_steps("wmma.mma.sync.aligned.row.col." + std::string(each.words))) {
      OneOperation mma(step.spelling);
      load_source(mma, step.swapped ? 1 : 0, &a_rows[step.a]);
      load_source(mma, step.swapped ? 0 : 1, &b_rows[step.b]);
      load_source(mma, 2, &c_rows[step.c]);
      mma.execute();
      EXPECT_TRUE(result_is(mma, &d_rows[step.d])) << each.words;
      rows_checked += mma.operation.results[0].rows;
    }
    EXPECT_EQ(rows_checked, d_rows.size()) << each.words;
  }
}

TEST(Wmma, FragmentsLieAsOnAnH100) {
  const auto position = [](Matrix matrix, unsigned element) {
    return fragment_position(matrix, {16, 16, 16}, 16, 5, element);
  };
  EXPECT_EQ(position(Matrix::a, 3), (MatrixPosition{9, 3}));
  EXPECT_EQ(position(Matrix::a, 4), (MatrixPosition{1, 10}));
  EXPECT_EQ(position(Matrix::b, 2), (MatrixPosition{10, 1}));
  EXPECT_EQ(position(Matrix::b, 5), (MatrixPosition{3, 9}));
  EXPECT_EQ(position(Matrix::accumulator, 6), (MatrixPosition{9, 10}));
  EXPECT_TRUE(wmma_steps("wmma.mma.sync.aligned.row.col.m16n16k8.f32.f32").empty());
}

TEST(SparseMma, MetadataPlacesTwoOfEveryFourColumns) {
  constexpr unsigned selector = 2;
  constexpr u32 choices[] = {0b0100, 0b1000, 0b1001, 0b1100, 0b1101, 0b1110};
  std::mt19937 random(7);
  SmallMatrix kept(16, 8, -4, 4, random);
  SmallMatrix a(16, 16, 0, 0, random);
  SmallMatrix b(16, 8, -4, 4, random);
  SmallMatrix sums(16, 8, 1, 9, random);
  Row metadata{};
  for (unsigned row = 0; row < 16; ++row) {
    for (unsigned chunk = 0; chunk < 4; ++chunk) {
      const u32 choice = choices[random() % 6];
      metadata[row % 8 * 4 + selector] |= choice << (row / 8 * 16 + chunk * 4);
      a[{row, chunk * 4 + choice % 4}] = kept[{row, chunk * 2}];
      a[{row, chunk * 4 + choice / 4}] = kept[{row, chunk * 2 + 1}];
    }
  }
  // The manual's figures for m16n8k16.
  const auto pairs_in_two_rows = [](ScalarType type, SmallMatrix& values) {
    return packed(type, 4, [&](unsigned lane, unsigned i) {
      return values[{lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2}];
    });
  };
  const auto b_rows = packed(ScalarType::f16, 4, [&](unsigned lane, unsigned i) {
    return b[{lane % 4 * 2 + i % 2 + i / 2 * 8, lane / 4}];
  });

  OneOperation mma("mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32");
  load_source(mma, 0, pairs_in_two_rows(ScalarType::f16, kept).data());
  load_source(mma, 1, b_rows.data());
  load_source(mma, 2, pairs_in_two_rows(ScalarType::f32, sums).data());
  load_source(mma, 3, &metadata);
  mma.set(4, 0, selector);
  mma.execute();

  add_product(sums, a, b);
  EXPECT_TRUE(result_is(mma, pairs_in_two_rows(ScalarType::f32, sums).data()));
  EXPECT_EQ(mma.operation.tensor_fmas, 16U * 8 * 16 / 2);
}

TEST(IntegerMma, SaturatesOnlyWhenAsked) {
  const std::vector<u64> sources{0x01010101, 0x01010101, 0x7ffffff87ffffff8};
  EXPECT_EQ(OneOperation("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32")(sources), 0x8000000880000008);
  EXPECT_EQ(OneOperation("mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.s8.s32")(sources), 0x7fffffff7fffffffU);
}

}  // namespace
}  // namespace heddle::test
