// Householder QR on the CPU, one column at a time. `podium show qr` has the statement.
#include <podium/entry.h>

#include <algorithm>
#include <cmath>

void qr(const podium::Call& call) {
  const auto a = call.input<float>("A");
  const auto h = call.output<float>("H"), tau = call.output<float>("tau");
  const int batch = call.param("batch"), n = call.param("n");
  std::copy_n(a.data, a.size(), h.data);

  for (int b = 0; b < batch; ++b) {
    for (int j = 0; j < n; ++j) {
      double below = 0;
      for (int i = j + 1; i < n; ++i) below += static_cast<double>(h(b, i, j)) * h(b, i, j);
      tau(b, j) = 0;
      if (below == 0) continue;

      const double alpha = h(b, j, j);
      const double beta = -std::copysign(std::sqrt(alpha * alpha + below), alpha);
      tau(b, j) = static_cast<float>((beta - alpha) / beta);
      h(b, j, j) = static_cast<float>(beta);
      for (int i = j + 1; i < n; ++i) h(b, i, j) = static_cast<float>(h(b, i, j) / (alpha - beta));

      for (int k = j + 1; k < n; ++k) {
        float dot = h(b, j, k);
        for (int i = j + 1; i < n; ++i) dot += h(b, i, j) * h(b, i, k);
        const float weight = tau(b, j) * dot;
        h(b, j, k) -= weight;
        for (int i = j + 1; i < n; ++i) h(b, i, k) -= weight * h(b, i, j);
      }
    }
  }
}

PODIUM_ENTRY(qr)
