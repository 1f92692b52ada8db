// The samplers, in the language of programs. One run takes one chain some evaluations further.
#ifndef VARIATE_KERNELS_MCMC_MOVES_H_
#define VARIATE_KERNELS_MCMC_MOVES_H_

#include <string_view>

namespace variate::mcmc {

// Each output is the chain's state, and `last_` before its name is that before the run. A *batch*
// is the proposals that fill `kept`; a run may start and end anywhere in one. `Chains` defines K
// and the names of the notes and the controls.
inline constexpr std::string_view kChainState = R"(
input double control[kControls], last_notes[][kNotes];
input real last_position[][D], last_kept[][K * D];
output double notes[kNotes];
output real position[D], kept[K * D];

const int evaluations = int(control[kEvaluations]), thin = int(control[kThin]);
const int length = int(control[kLength]);
const long done = long(control[kDone]);
int until_kept = thin - int(done / length % thin), filled = int(done / length / thin);
for (int i = 0; i < kNotes; ++i) notes[i] = last_notes[row][i];
if (control[kClears] != 0) {
  notes[kChances] = notes[kDivergences] = notes[kWalls] = 0;
  notes[kPace] = 1;
}
for (int j = 0; j < D; ++j) position[j] = last_position[row][j];
for (int i = 0; i < filled * D; ++i) kept[i] = last_kept[row][i];
real value;

// A chain that has no finite density yet proposes fresh starts. Most are near the origin, and a
// quarter from 10^-4 to 10^2 times as far.
real radius() {
  const float u = uniformf();
  return u < 0.75 ? 1 : exp2(80 * (1 - u) - 13.3);
}

void count(real chance) {
  notes[kChances] += chance;
  if (--until_kept == 0) {
    for (int j = 0; j < D; ++j) kept[filled * D + j] = position[j];
    ++filled;
    until_kept = thin;
  }
}
)";

// The mass matrix is the inverse of root root', where `root` is lower triangular, and the momentum
// is kept as root' times the usual one. Each trajectory has its own step, which prevents resonance.
// With shards, the model is evaluated between runs: each run ends with the next point in `x`.
inline constexpr std::string_view kHamiltonianMove = R"(
input real root[D][kDense ? D : 1], last_gradient[][D], last_x[][D], last_p[][D];
output real gradient[D], x[D], p[D];

real force[D];
int leap = int(done % length);
for (int j = 0; j < D; ++j) gradient[j] = last_gradient[row][j];
if (kSharded || leap > 0) {
  for (int j = 0; j < D; ++j) {
    x[j] = last_x[row][j];
    p[j] = last_p[row][j];
  }
}

void kick(real by[], real time) {
  for (int j = 0; j < D; ++j) {
    real sum = kDense ? 0 : root[j][0] * by[j];
    if (kDense) {
      for (int k = j; k < D; ++k) sum = fma(root[k][j], by[k], sum);
    }
    p[j] = fma(time, sum, p[j]);
  }
}

void drift(real time) {
  for (int j = 0; j < D; ++j) {
    real sum = kDense ? 0 : root[j][0] * p[j];
    if (kDense) {
      for (int k = 0; k <= j; ++k) sum = fma(root[j][k], p[k], sum);
    }
    x[j] = fma(time, sum, x[j]);
  }
}

double kinetic() {
  real sum = 0;
  for (int j = 0; j < D; ++j) sum = fma(p[j], p[j], sum);
  return 0.5 * sum;
}

real step = notes[kOwnStep];
double energy = notes[kEnergy];
bool diverged = notes[kDiverged] != 0;
for (int n = 0; n < evaluations + (kSharded && control[kProposes] != 0); ++n) {
  const bool is_proposed = kSharded && n < evaluations;
  if (leap == 0 && !is_proposed) {
    const bool lost = notes[kDensity] == -inf;
    const real far = radius();
    step = control[kStep] * notes[kPace] * uniformf(0.7, 1.3);
    if (lost) step = 0;
    for (int j = 0; j < D; ++j) {
      p[j] = normalf();
      x[j] = lost ? far * p[j] : position[j];
    }
    energy = kinetic() - notes[kDensity];
    diverged = false;
    kick(gradient, 0.5 * step);
  }
  if (!is_proposed) drift(step);
  if (kSharded && !is_proposed) break;
  model(x, value, force);
  // Any force that depends only on the point is exact. A rejection would cut the posterior.
  for (int j = 0; j < D; ++j) force[j] = isfinite(value) && !isfinite(force[j]) ? 0 : force[j];
  ++leap;
  kick(force, leap == length ? 0.5 * step : step);
  if (isfinite(value) && -value - energy > 1000) diverged = true;
  if (leap == length) {
    leap = 0;
    const double reached = kinetic() - value;
    const bool is_inside = isfinite(reached);
    const real chance = is_inside ? expf(min(energy - reached, 0.0)) : 0;
    if (diverged || (is_inside && reached - energy > 1000)) {
      notes[kDivergences] += 1;
    } else if (!is_inside) {
      notes[kWalls] += 1;
    }
    if (control[kExplores] != 0 && step > 0) {
      notes[kPace] *= chance > 0.7 ? 1.3 : chance > 0.01 ? 0.7 : 0.25;
    }
    if (uniformf() < chance) {
      notes[kDensity] = value;
      for (int j = 0; j < D; ++j) {
        position[j] = x[j];
        gradient[j] = force[j];
      }
    }
    count(chance);
  }
}
notes[kOwnStep] = step;
notes[kEnergy] = energy;
notes[kDiverged] = diverged;
)";

// Goodman and Weare, "Ensemble samplers with affine invariance" (2010). Half of the chains move
// while the others stand. Their reach of 2 shrinks in many dimensions, where nothing would be
// accepted.
inline constexpr std::string_view kStretchMove = R"(
input real partners[][D];

real x[D];
const real reach = 1 + min(1.0, 2.5 / sqrt(D));
const int half = int(len(partners) / 2);
const int others = row < half ? half : 0;
for (int n = 0; n < evaluations; ++n) {
  const int partner = others + integers(half);
  const real root = (reach - 1) * uniformf() + 1;
  const real stretch = root * root / reach;
  for (int j = 0; j < D; ++j) {
    const real anchor = partners[partner][j];
    x[j] = fma(stretch, position[j] - anchor, anchor);
  }
  if (notes[kDensity] == -inf) {
    const real far = radius();
    for (int j = 0; j < D; ++j) x[j] = far * normalf();
  }
  model(x, value);
  const float gain = (D - 1) * logf(stretch) + (value - notes[kDensity]);
  const real chance = isfinite(value) ? exp(min(gain, 0.0)) : 0;
  if (uniformf() < chance) {
    notes[kDensity] = value;
    for (int j = 0; j < D; ++j) position[j] = x[j];
  }
  count(chance);
}
)";

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_MOVES_H_
