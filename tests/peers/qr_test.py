"""The QR reference agrees with LAPACK's geqrf, and the checker's residuals with its ormqr."""

import json
import math
import pathlib
import subprocess
import tempfile
import unittest

from dump import PODIUM, cpu_cases, dump, torch

EPS = 2.0**-23
FACTOR_LIMIT, ORTHOGONALITY_LIMIT = 20, 100

# Returns stored outputs, whatever the input.
REPLAY = """
#include <podium/entry.h>
#include <cstring>
const unsigned kH[] = {%s}, kTau[] = {%s};
void replay(const podium::Call& call) {
  std::memcpy(call.output<float>("H").data, kH, sizeof kH);
  std::memcpy(call.output<float>("tau").data, kTau, sizeof kTau);
}
PODIUM_ENTRY(replay)
"""


def norm(matrices):
    return torch.linalg.matrix_norm(matrices, ord=1)


def residuals(a, h, tau):
    """Each matrix's two residuals, in the units of their limits."""
    a, h, tau = a.double(), h.double(), tau.double()
    n = a.shape[-1]
    identity = torch.eye(n, dtype=a.dtype).expand_as(a)
    gap = norm(h.triu() - torch.ormqr(h, tau, a, transpose=True))
    q = torch.ormqr(h, tau, identity)
    factor = torch.where(gap == 0, 0, gap / (n * EPS * norm(a)))
    return factor, norm(q.mT @ q - identity) / (n * EPS)


def rejection(case, h, tau):
    """The report of a case whose first call, on the inputs that `dump` gives, returns these."""
    words = (
        ",".join(f"{word % 2**32}U" for word in x.contiguous().view(torch.int32).flatten().tolist())
        for x in (h, tau)
    )
    with tempfile.TemporaryDirectory() as folder:
        entry = pathlib.Path(folder, "replay.cpp")
        entry.write_text(REPLAY % tuple(words))
        options = ["--device", "cpu", "--case", case, "--seed", "1", "--json", "-"]
        run = subprocess.run(
            [PODIUM, "test", "qr", entry, *options], capture_output=True, check=False
        )
    (report,) = json.loads(run.stdout)["cases"]
    assert report["verdict"] == "wrong_answer" and "later call" not in report["message"], report
    return report


def inputs(case):
    return dump("qr", case)[0]["A"]


class Reference(unittest.TestCase):
    def test_equals_geqrf_and_satisfies_ormqr_on_every_cpu_case(self):
        cases = cpu_cases("qr")
        self.assertGreater(len(cases), 20)
        for case in cases:
            with self.subTest(case):
                tensors, _ = dump("qr", case)
                a, h, tau = tensors["A"], tensors["H"], tensors["tau"]
                exact_h, exact_tau = torch.geqrf(a.double())
                # Nearly dependent columns magnify fp64's rounding in the vectors, but not in R.
                close = {"rtol": EPS, "atol": 1e-6}
                torch.testing.assert_close(tau.double(), exact_tau, **close)
                torch.testing.assert_close(h.tril(-1).double(), exact_h.tril(-1), **close)
                gap = norm(h.triu() - exact_h.triu())
                self.assertTrue((gap <= EPS * norm(exact_h.triu())).all())
                factor, orthogonality = residuals(a, h, tau)
                self.assertLess(factor.max(), FACTOR_LIMIT / 10)
                self.assertLess(orthogonality.max(), ORTHOGONALITY_LIMIT / 10)


class Checker(unittest.TestCase):
    def assert_error(self, report, expected, limit):
        self.assertEqual(report["tolerance"], limit)
        self.assertAlmostEqual(report["error"] / expected.max().item(), 1, places=6)

    def test_factor_residual_equals_ormqrs_for_outputs_rounded_to_bf16(self):
        for case in ["dense-130", "huge-72", "scales-32"]:
            with self.subTest(case):
                a = inputs(case)
                h, tau = (x.bfloat16().float() for x in torch.geqrf(a.double()))
                factor, _ = residuals(a, h, tau)
                report = rejection(case, h, tau)
                self.assert_error(report, factor, FACTOR_LIMIT)
                wrong = (factor > FACTOR_LIMIT).sum()
                self.assertIn(f"{wrong} of {len(a)} matrices", report["message"])

    def test_orthogonality_equals_ormqrs_for_any_q_of_a_zero_matrix(self):
        a = inputs("zeros-150")
        h, tau = torch.geqrf(a)
        h[1], tau[1] = h[0].tril(-1), tau[0] * 1.002
        factor, orthogonality = residuals(a, h, tau)
        self.assertEqual(factor[1], 0)
        self.assert_error(rejection("zeros-150", h, tau), orthogonality, ORTHOGONALITY_LIMIT)

    def test_a_zero_matrix_has_no_absolute_tolerance(self):
        h, tau = torch.geqrf(inputs("zeros-150"))
        h[1, 3, 140] = 1e-30
        self.assertIn(
            "H[1, 3, 140] is 1e-30, expected 0", rejection("zeros-150", h, tau)["message"]
        )

    def test_an_infinite_vector_is_named_even_where_tau_is_zero(self):
        h, tau = torch.geqrf(inputs("upper-65"))
        self.assertEqual(tau[1, 7], 0)
        h[1, 64, 7] = math.inf
        self.assertIn("H[1, 64, 7] is inf", rejection("upper-65", h, tau)["message"])


class Generator(unittest.TestCase):
    def assert_normal(self, values, mean=0):
        self.assertAlmostEqual(values.mean().item(), mean, delta=5 / math.sqrt(values.numel()))
        self.assertAlmostEqual(values.std().item(), 1, delta=5 / math.sqrt(values.numel()))

    def test_columns_and_rows_fall_as_stated(self):
        self.assert_normal(inputs("dense-130") / torch.logspace(0, -4, 130))
        self.assert_normal(inputs("rowscale-127") / torch.logspace(0, -4, 127)[:, None])
        self.assert_normal(inputs("huge-72") / torch.logspace(0, -1, 72) / 2.0**30)
        a = inputs("clustered-96")
        for part, scale in [(a[..., :46], 1), (a[..., 46:50], EPS**0.5), (a[..., 50:], 4 * EPS)]:
            self.assert_normal(part / scale)

    def test_dependent_columns_are_as_stated(self):
        a = inputs("nearrank-100")
        self.assert_normal((a[..., 75:] - a[..., :25]) / 1e-5)
        a = inputs("nearcollinear-80")
        self.assert_normal(a[..., 0])
        self.assert_normal((a - a.mean(-1, keepdim=True)) / 1e-4)

    def test_zeros_lie_where_stated(self):
        for case, filled in [
            ("rankdef-131", lambda i, j: j < 98),
            ("band-129", lambda i, j: (i - j).abs() <= 4),
            ("upper-65", lambda i, j: i <= j),
            ("diagonal-70", lambda i, j: i == j),
        ]:
            with self.subTest(case):
                a = inputs(case)
                index = torch.arange(a.shape[-1])
                self.assertTrue(((a != 0) == filled(index[:, None], index)).all())

    def test_diagonals_are_as_stated(self):
        self.assert_normal(inputs("band-129").diagonal(0, 1, 2), mean=0.75)
        upper = inputs("upper-65").diagonal(0, 1, 2)
        self.assert_normal(upper / torch.logspace(0, -1, 65), mean=0.625)
        sizes = inputs("diagonal-70").diagonal(0, 1, 2).abs()
        torch.testing.assert_close(sizes, torch.logspace(0, -2, 70).expand_as(sizes))

    def test_a_mixed_pair_always_holds_one_dense_matrix(self):
        for seed in range(1, 9):
            a = dump("qr", "cpu-n256-mixed", seed)[0]["A"] / torch.logspace(0, -2, 256)
            # Every hard kind has zeros, or no more than 192 large singular values.
            dense = (a != 0).flatten(1).all(1) & (torch.linalg.svdvals(a)[:, 200] > 1)
            self.assertEqual(dense.sum(), 1)


if __name__ == "__main__":
    unittest.main()
