"""The dual GEMM's reference agrees with the published number formats and with PyTorch."""

import functools
import unittest

from dump import cpu_cases, dump, torch

# OCP Microscaling Formats 1.0, FP4: codes 0 to 7, then their negatives.
E2M1 = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6]).double()
OPERANDS = ("a", "b1", "b2")


@functools.cache
def dumps():
    return {case: dump("nvfp4_dual_gemm", case) for case in cpu_cases("nvfp4_dual_gemm")}


def codes_of(pairs):
    return torch.stack((pairs & 15, pairs >> 4), -1).flatten(-2).long()


def decode(tensors, name):
    """PyTorch's float8_e4m3fn gives the scales their values."""
    return E2M1[codes_of(tensors[name])] * tensors["sf" + name].double().repeat_interleave(16, -1)


class DualGemmReference(unittest.TestCase):
    def test_equals_pytorch_in_fp64_on_every_cpu_case(self):
        self.assertGreater(len(dumps()), 10)
        for case, (tensors, _) in dumps().items():
            with self.subTest(case):
                a, b1, b2 = (decode(tensors, name) for name in OPERANDS)
                exact = torch.nn.functional.silu(a @ b1.mT) * (a @ b2.mT)
                # Half a step of fp16, whose subnormals are 2^-24 apart.
                torch.testing.assert_close(
                    tensors["c"].double(), exact, rtol=1.001 * 2**-11, atol=2**-25
                )

    def test_those_cases_hold_every_code_and_every_legal_scale(self):
        for name in OPERANDS:
            codes, scales = set(), set()
            for tensors, _ in dumps().values():
                codes.update(codes_of(tensors[name]).unique().tolist())
                scales.update(tensors["sf" + name].view(torch.uint8).unique().tolist())
            self.assertEqual(codes, set(range(16)), name)
            self.assertEqual(scales, set(range(0x7F)), name)

    def test_blocked_scales_follow_gpu_modes_offset_formula(self):
        for case, (tensors, _) in dumps().items():
            for name in OPERANDS:
                with self.subTest(case, operand=name):
                    plain = tensors["sf" + name].view(torch.uint8)
                    b, i, j = torch.meshgrid(*map(torch.arange, plain.shape), indexing="ij")
                    row_blocks, column_blocks = -(-plain.shape[1] // 128), plain.shape[2] // 4
                    block = (b * row_blocks + i // 128) * column_blocks + j // 4
                    offset = block * 512 + i % 32 * 16 + i % 128 // 32 * 4 + j % 4
                    blocked = tensors[f"sf{name}_permuted"].view(torch.uint8).flatten()
                    self.assertTrue(torch.equal(blocked[offset], plain))

    def test_upstream_inputs_are_distributed_as_gpu_modes(self):
        tensors, _ = dumps()["long-k"]
        generator = torch.Generator().manual_seed(1)
        count = 1 << 22
        pairs = torch.randint(255, (count,), dtype=torch.uint8, generator=generator) & 0xBB
        scales = torch.rand(count, generator=generator).to(torch.float8_e4m3fn)
        for name, theirs in (("b1", pairs), ("sfb1", scales)):
            ours = tensors[name].view(torch.uint8).flatten()
            found = ours.bincount(minlength=256)
            expected = theirs.view(torch.uint8).bincount(minlength=256) * (len(ours) / count)
            self.assertTrue(((found - expected).abs() <= 5 * expected.sqrt()).all(), name)


if __name__ == "__main__":
    unittest.main()
