"""The evoformer reference agrees with the same block in torch.nn."""

import unittest

from dump import assert_rounded, cpu_cases, dump, torch

nn = torch.nn


class Block(nn.Module):
    def __init__(self, msa_width, pair_width, heads, hidden):
        super().__init__()
        self.heads = heads
        self.msa_norm, self.opm_norm = (nn.LayerNorm(msa_width) for _ in range(2))
        self.q, self.k, self.v = (nn.Linear(msa_width, msa_width, bias=False) for _ in range(3))
        self.msa_out = nn.Linear(msa_width, msa_width)
        self.a, self.b = (nn.Linear(msa_width, 32) for _ in range(2))
        self.opm_out = nn.Linear(32 * 32, pair_width)
        self.tri_norm, self.tri_norm_out = nn.LayerNorm(pair_width), nn.LayerNorm(hidden)
        self.pa, self.ga, self.pb, self.gb = (nn.Linear(pair_width, hidden) for _ in range(4))
        self.tri_out = nn.Linear(hidden, pair_width)
        self.gate_out = nn.Linear(pair_width, pair_width)

    def forward(self, msa, pair):
        x = self.msa_norm(msa)
        q, k, v = (
            layer(x).unflatten(-1, (self.heads, -1)).transpose(-2, -3)
            for layer in (self.q, self.k, self.v)
        )
        mixed = nn.functional.scaled_dot_product_attention(q, k, v)
        msa = msa + self.msa_out(mixed.transpose(-2, -3).flatten(-2))

        x = self.opm_norm(msa)
        outer = torch.einsum("bsip,bsjr->bijpr", self.a(x), self.b(x)) / msa.shape[1]
        pair = pair + self.opm_out(outer.flatten(-2))

        x = self.tri_norm(pair)
        left, right = self.pa(x) * self.ga(x).sigmoid(), self.pb(x) * self.gb(x).sigmoid()
        product = torch.einsum("bikc,bjkc->bijc", left, right)
        return msa, pair + self.gate_out(pair).sigmoid() * self.tri_out(self.tri_norm_out(product))


class EvoformerReference(unittest.TestCase):
    @torch.no_grad()
    def test_equals_torch_nn_in_fp64_on_every_cpu_case(self):
        cases = cpu_cases("evoformer")
        self.assertGreater(len(cases), 10)
        for case in cases:
            with self.subTest(case):
                tensors, params = dump("evoformer", case)
                block = Block(*(params[name] for name in ("Cm", "Cz", "heads", "hidden"))).double()
                for name, parameter in block.named_parameters():
                    parameter.copy_(tensors[name.removesuffix(".weight").replace(".", "_")])
                msa, pair = block(tensors["msa"].double(), tensors["pair"].double())
                assert_rounded(tensors["msa_new"], msa)
                assert_rounded(tensors["pair_new"], pair)


if __name__ == "__main__":
    unittest.main()
