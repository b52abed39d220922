// The QR problem's generator. statement.md describes each kind of matrix.
#pragma once

#include <podium/problem.h>
#include <reference/random.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

namespace qr {

// A mixed batch draws from the kinds before kUpper.
enum Kind {
  kDense,
  kRankDeficient,
  kNearRank,
  kClustered,
  kBand,
  kRowScale,
  kNearCollinear,
  kUpper,
  kDiagonal,
  kMixed
};

// Dense has weight 6 and each hard kind 1. Two or more matrices hold both a dense and a hard one.
inline std::vector<Kind> mixed_kinds(const ref::Random& random, int batch) {
  constexpr uint32_t kHardKinds = kUpper - 1;
  std::vector<Kind> kinds(batch);
  for (int b = 0; b < batch; ++b) {
    const uint32_t draw = random.below(b, 2 * kHardKinds);
    kinds[b] = draw < kHardKinds ? static_cast<Kind>(1 + draw) : kDense;
  }
  if (batch < 2) return kinds;
  const auto dense = std::count(kinds.begin(), kinds.end(), kDense);
  Kind& chosen = kinds[random.below(batch, batch)];
  if (dense == 0) chosen = kDense;
  if (dense == batch) chosen = static_cast<Kind>(1 + random.below(batch + 1, kHardKinds));
  return kinds;
}

// How far along `count` positions this one lies, from 0 to 1.
inline double progress(int position, int count) {
  return count > 1 ? static_cast<double>(position) / (count - 1) : 0;
}

struct Recipe {
  Kind kind;
  float scale;
};

inline std::vector<Recipe> recipes(const podium::Task& task) {
  const int batch = task.param("batch"), zero_every = static_cast<int>(task.number("zero_every"));
  const auto kind = static_cast<Kind>(
      task.choice("case", {"dense", "rankdef", "nearrank", "clustered", "band", "rowscale",
                           "nearcollinear", "upper", "diagonal", "mixed"}));
  const std::vector<Kind> kinds = kind == kMixed ? mixed_kinds(ref::Random(task, "kinds"), batch)
                                                 : std::vector<Kind>(batch, kind);
  const double exponent = task.number("exponent"), rise = task.number("exponent_rise");
  std::vector<Recipe> result(batch);
  for (int b = 0; b < batch; ++b) {
    const auto power = static_cast<int>(std::lround(exponent + rise * progress(b, batch)));
    const bool zero = zero_every > 0 && (b + 1) % zero_every == 0;
    result[b] = {kinds[b], zero ? 0.0F : std::ldexp(1.0F, power)};
  }
  return result;
}

// What the kinds need to know of one row or column index. Made on the host, since it takes pow.
struct Grade {
  float column, row, diagonal, cluster, progress;
};

inline std::vector<Grade> grades(int n, double cond) {
  std::vector<Grade> result(n);
  for (int j = 0; j < n; ++j) {
    const double along = progress(j, n);
    const auto fall = [=](double decades) {
      return static_cast<float>(std::pow(10.0, -decades * along));
    };
    const bool middle = n >= 8 && j >= n / 2 - 2 && j < n / 2 + 2;
    const float half = j < n / 2 ? 1 : 4 * FLT_EPSILON;
    result[j] = {fall(cond), fall(std::max(cond, 4.0)), fall(std::max(cond, 2.0)),
                 middle ? std::sqrt(FLT_EPSILON) : half, static_cast<float>(along)};
  }
  return result;
}

struct Generator {
  ref::Random base, shared_column;
  const Grade* grade;  // [n]
  int64_t n, rank, half_width;

  // Element (i, j) of a matrix. `start` is the index of its row's first value in the batch.
  PODIUM_HD float element(Kind kind, int64_t start, int64_t i, int64_t j) const {
    const float x = base.normal(start + j), column = grade[j].column;
    const auto ramp = [&](float drop) { return i == j ? 1 - drop * grade[j].progress : 0; };
    switch (kind) {
      case kRankDeficient: return j < rank ? x * column : 0;
      case kNearRank: return (j < rank ? x : base.normal(start + j - rank) + 1e-5F * x) * column;
      case kClustered: return x * grade[j].cluster;
      case kBand: return i - j > half_width || j - i > half_width ? 0 : (x + ramp(0.5F)) * column;
      case kRowScale: return x * grade[i].row;
      case kNearCollinear: return (shared_column.normal(start) + 1e-4F * x) * column;
      case kUpper: return i > j ? 0 : (x + ramp(0.75F)) * column;
      case kDiagonal: return i == j ? copysignf(grade[j].diagonal, x) : 0;
      default: return x * column;
    }
  }
};

inline void make_inputs(const podium::Task& task) {
  const int batch = task.param("batch"), n = task.param("n");
  const ref::Array<Recipe> recipe_storage(batch);
  const ref::Array<Grade> grade_storage(n);
  ref::from_host(recipe_storage.data(), recipes(task));
  ref::from_host(grade_storage.data(), grades(n, task.number("cond")));

  const Generator generator{ref::Random(task, "A"), ref::Random(task, "shared column"),
                            grade_storage.data(),   n,
                            std::max(1, 3 * n / 4), std::clamp(n / 32, 2, 32)};
  const Recipe* recipe_of = recipe_storage.data();
  float* a = task.tensor<float>("A").data;
  ref::for_each_row(int64_t{batch} * n, [=] PODIUM_HD(int64_t row, ref::Lanes lanes) {
    const Recipe recipe = recipe_of[row / n];
    const int64_t start = row * n, i = row % n;
    for (int64_t j = lanes.first(); j < n; j += lanes.step()) {
      a[start + j] =
          recipe.scale == 0 ? 0 : recipe.scale * generator.element(recipe.kind, start, i, j);
    }
  });
}

}  // namespace qr
