"""The attention reference agrees with PyTorch's scaled_dot_product_attention."""

import unittest

from dump import assert_rounded, cpu_cases, dump, torch


class AttentionReference(unittest.TestCase):
    def test_equals_sdpa_in_fp64_on_every_cpu_case(self):
        cases = cpu_cases("attention")
        self.assertGreater(len(cases), 10)
        for case in cases:
            with self.subTest(case):
                tensors, params = dump("attention", case)
                i, j = torch.arange(params["N"])[:, None], torch.arange(params["M"])
                lengths = tensors["lengths"][:, None, None, None]
                visible = (j < lengths) & (i >= 0)
                if params["causal"]:
                    visible = visible & (j <= i)
                if params["window"] >= 0:
                    visible = visible & ((i - j).abs() <= params["window"])
                q, k, v = (tensors[name].double() for name in "qkv")
                exact = torch.nn.functional.scaled_dot_product_attention(q, k, v, visible)
                judged = ((i < lengths) | (params["N"] != params["M"])).expand_as(exact)
                assert_rounded(tensors["out"][judged], exact[judged])


if __name__ == "__main__":
    unittest.main()
