"""The Evoformer block in torch.nn. `podium show evoformer` has the statement."""

import torch
from torch import Tensor, nn


class ModelNew(nn.Module):
    def __init__(self, msa_dim: int, pair_dim: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.heads = heads
        self.msa_norm, self.opm_norm = nn.LayerNorm(msa_dim), nn.LayerNorm(msa_dim)
        self.q, self.k, self.v = (nn.Linear(msa_dim, msa_dim, bias=False) for _ in range(3))
        self.msa_out = nn.Linear(msa_dim, msa_dim)
        self.a, self.b = nn.Linear(msa_dim, 32), nn.Linear(msa_dim, 32)
        self.opm_out = nn.Linear(32 * 32, pair_dim)
        self.tri_norm, self.tri_norm_out = nn.LayerNorm(pair_dim), nn.LayerNorm(hidden)
        self.pa, self.ga, self.pb, self.gb = (nn.Linear(pair_dim, hidden) for _ in range(4))
        self.tri_out, self.gate_out = nn.Linear(hidden, pair_dim), nn.Linear(pair_dim, pair_dim)

    def forward(self, msa: Tensor, pair: Tensor) -> tuple[Tensor, Tensor]:
        x = self.msa_norm(msa).flatten(0, 1)
        q, k, v = (
            f(x).unflatten(-1, (self.heads, -1)).transpose(1, 2) for f in (self.q, self.k, self.v)
        )
        mixed = nn.functional.scaled_dot_product_attention(q, k, v)
        msa = msa + self.msa_out(mixed.transpose(1, 2).reshape(msa.shape))

        x = self.opm_norm(msa)
        outer = torch.einsum("bsip,bsjr->bijpr", self.a(x), self.b(x)) / msa.shape[1]
        pair = pair + self.opm_out(outer.flatten(-2))

        x = self.tri_norm(pair)
        left, right = self.pa(x) * self.ga(x).sigmoid(), self.pb(x) * self.gb(x).sigmoid()
        product = torch.einsum("bikc,bjkc->bijc", left, right)
        return msa, pair + self.gate_out(pair).sigmoid() * self.tri_out(self.tri_norm_out(product))
