"""Every kind of norm that `Shape` can state, in either place, against PyTorch's own Transformer."""

import numpy as np
import pytest

from jethro_engine.loading.calibration import force
from jethro_engine.network.backend import choose_backend
from jethro_engine.network.shape import Shape
from jethro_engine.network.transformer import Network

torch = pytest.importorskip("torch")

WIDTH, HIDDEN, SIZE, SOURCE, TARGET = 16, 32, 48, [3, 4, 5, 1], [6, 7]


def make_peer(norm, place):
    torch.manual_seed(0)
    layers = [
        kind(WIDTH, 1, HIDDEN, dropout=0, norm_first=place == "before")
        for kind in (torch.nn.TransformerEncoderLayer, torch.nn.TransformerDecoderLayer)
    ]
    for layer, names in zip(layers, (["norm1", "norm2", "last"], ["norm1", "norm2", "norm3", "last"]), strict=True):
        for name in names:
            setattr(layer, name, (torch.nn.LayerNorm if norm == "layer" else torch.nn.RMSNorm)(WIDTH, eps=1e-5))
        for parameter in layer.parameters():
            torch.nn.init.normal_(parameter.requires_grad_(False), 0.5 * (parameter.ndim == 1), 0.25)
    return layers


def pack(encoder, decoder, table, backend):
    def block(name, norm, weights, bias, out=None):
        yield from (
            (f"{name}.{ours}", each.numpy()) for ours, each in zip(("gain", "shift"), norm.parameters(), strict=False)
        )
        yield f"{name}.in", backend.pack_dense(weights.numpy(), bias.numpy())
        if out:
            yield f"{name}.out", backend.pack_dense(out.weight.numpy(), out.bias.numpy())

    def attention(name, norm, module, rows=slice(None)):
        scale = torch.tensor([WIDTH**-0.5] * WIDTH + [1] * 2 * WIDTH)
        weights, bias = module.in_proj_weight * scale[:, None], module.in_proj_bias * scale
        return block(name, norm, weights[rows], bias[rows], module.out_proj)

    for side, layer, last in (("encoder", encoder, encoder.norm2), ("decoder", decoder, decoder.norm3)):
        yield from attention(f"{side}.0.self", layer.norm1, layer.self_attn)
        yield from block(f"{side}.0.feed", last, layer.linear1.weight, layer.linear1.bias)
        yield f"{side}.0.feed.out", backend.pack_sparse(layer.linear2.weight.numpy())
        yield f"{side}.0.feed.bias", layer.linear2.bias.numpy()
    yield from attention("decoder.0.cross", decoder.norm2, decoder.multihead_attn, slice(WIDTH))
    yield from attention("decoder.0.source", encoder.last, decoder.multihead_attn, slice(WIDTH, None))
    yield from block("output", decoder.last, table, torch.zeros(SIZE))
    yield "embeddings", table.numpy()


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize("norm", ["rms", "layer"])
def test_a_norm_of_either_kind_in_either_place(norm, place):
    (encoder, decoder), table = make_peer(norm, place), torch.randn(SIZE, WIDTH)
    encoded = encoder(table[SOURCE])
    mask = torch.nn.Transformer.generate_square_subsequent_mask(1 + len(TARGET))
    states = decoder(table[[0, *TARGET]], encoder.last(encoded) if place == "before" else encoded, tgt_mask=mask)
    expected = ((decoder.last(states) if place == "before" else states) @ table.T).log_softmax(-1).numpy()
    shape = Shape(SIZE, WIDTH, 1, WIDTH, HIDDEN, HIDDEN, "relu", 1, 1, norm, place, 1e-5, start_token=0, end_token=1)
    for backend, tolerance in ((choose_backend("reference"), 1e-4), (choose_backend(), 0.15)):
        network = Network(shape, dict(pack(encoder, decoder, table, backend)), backend)
        scores, tokens = force(network, SOURCE, TARGET, count=5).best
        np.testing.assert_allclose(scores, np.take_along_axis(expected, tokens, axis=1), atol=tolerance)
