"""The modernbert reference agrees with transformers' ModernBertModel and torch.nn's layer."""

import sys
import unittest

from dump import cpu_cases, dump, torch

try:
    from transformers import ModernBertConfig, ModernBertModel
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(77)

# transformers computes RoPE in float32 whatever the model's type.
LIMIT = 2e-6
ENCODER_NAMES = {
    "attn.Wqkv": "qkv",
    "attn.Wo": "attn_out",
    "mlp_norm": "mlp_norm",
    "mlp.Wi": "mlp_in",
    "mlp.Wo": "mlp_out",
}
HEAD_NAMES = {
    "norm1.": "head_attn_norm",
    "self_attn.in_proj_": "head_qkv",
    "self_attn.out_proj.": "head_attn_out",
    "norm2.": "head_mlp_norm",
    "linear1.": "head_mlp_in",
    "linear2.": "head_mlp_out",
}


def encoder(tensors, params):
    """Only sizes are set: the window, the RoPE bases and the rest are transformers' defaults."""
    config = ModernBertConfig(
        vocab_size=params["V"],
        hidden_size=params["D"],
        intermediate_size=params["F"],
        num_hidden_layers=params["L"],
        num_attention_heads=params["D"] // 64,
        attn_implementation="sdpa",
        **{f"{name}_token_id": None for name in ("pad", "bos", "eos", "cls", "sep")},
    )
    state = {
        "embeddings.tok_embeddings.weight": tensors["embedding"],
        "embeddings.norm.weight": tensors["embedding_norm"],
        "final_norm.weight": tensors["final_norm"],
    }
    for i in range(params["L"]):
        for theirs, ours in ENCODER_NAMES.items():
            state[f"layers.{i}.{theirs}.weight"] = tensors[ours][i]
        if i > 0:
            state[f"layers.{i}.attn_norm.weight"] = tensors["attn_norm"][i - 1]
    model = ModernBertModel(config).double().eval()
    model.load_state_dict(state)
    return model


def head_layer(tensors, width, i):
    layer = torch.nn.TransformerEncoderLayer(
        width, width // 64, 4 * width, dropout=0, norm_first=True, batch_first=True
    ).double()
    state = {}
    for theirs, ours in HEAD_NAMES.items():
        state[theirs + "weight"] = tensors[ours][i]
        state[theirs + "bias"] = tensors[ours + "_bias"][i]
    layer.load_state_dict(state)
    return layer


@torch.no_grad()
def peer_states(tensors, params, visible):
    x = encoder(tensors, params)(tensors["ids"].long(), visible.long()).last_hidden_state
    for i in range(params["head_layers"]):
        x = head_layer(tensors, params["D"], i)(x, src_key_padding_mask=~visible)
    return x


class ModernBertReference(unittest.TestCase):
    def test_equals_transformers_in_fp64_on_every_cpu_case(self):
        cases = cpu_cases("modernbert")
        self.assertGreater(len(cases), 10)
        for case in cases:
            with self.subTest(case):
                tensors, params = dump("modernbert", case)
                visible = torch.arange(params["N"]) < tensors["lengths"][:, None]
                exact = peer_states(tensors, params, visible)[visible]
                gap = tensors["out"][visible] - exact
                # Against the median channel, so that outliers hide nothing.
                scale = exact.abs().median(-1, keepdim=True).values + exact.abs()
                self.assertLess((gap / scale).square().mean(-1).sqrt().max().item(), LIMIT)

    @torch.no_grad()
    def test_the_outlier_case_reaches_3e4_in_the_residual_stream(self):
        tensors, params = dump("modernbert", "outliers")
        states = encoder(tensors, params)(tensors["ids"].long(), output_hidden_states=True)
        peaks = states.hidden_states[-2].abs().amax((0, 1))
        self.assertEqual((peaks > 3e4).nonzero().flatten().tolist(), [7, 100])
        self.assertEqual((peaks > 100).sum().item(), 2)


if __name__ == "__main__":
    unittest.main()
