"""Made-up models in Mozilla's format, with random weights, and their arithmetic written out plainly in float64."""

import gzip
import math
import struct

import msgspec
import numpy as np
import sentencepiece

from tests.support.shared import shared

SHAPES = {
    "tiny": {"dim-emb": 256, "transformer-dim-ffn": 1536, "enc-depth": 6, "dec-depth": 2, "transformer-heads": 8},
    "base-memory": {
        "dim-emb": 384,
        "transformer-dim-ffn": 1536,
        "enc-depth": 6,
        "dec-depth": 4,
        "transformer-heads": 8,
    },
    "base": {"dim-emb": 512, "transformer-dim-ffn": 2048, "enc-depth": 6, "dec-depth": 2, "transformer-heads": 8},
    "small": {"dim-emb": 32, "transformer-dim-ffn": 48, "enc-depth": 1, "dec-depth": 2, "transformer-heads": 2},
}
# Both have byte fallback and reserved symbols. The second also splits digits.
LATIN, CHINESE = "vocab.spm", "vocab.zhen.spm"


def write_mozilla_model(folder, shape="small", vocabularies=(LATIN,), pair="enzh", suffix="", **changes):
    """Return its configuration and its tensors, as the file holds them once rounded."""
    write = gzip.open if suffix else open
    folder.mkdir(exist_ok=True)
    sizes = []
    for role, name in zip(["vocab"] if len(vocabularies) == 1 else ["srcvocab", "trgvocab"], vocabularies, strict=True):
        content = shared(f"data/vocabularies/mozilla/{name}").read_bytes()
        sizes.append(len(sentencepiece.SentencePieceProcessor(model_proto=content)))
        with write(folder / f"{role}.{pair}.spm{suffix}", "wb") as file:
            file.write(content)
    config = SHAPES[shape] | {
        "dim-vocabs": [sizes[0], sizes[-1]],
        "dec-cell": "ssru",
        "tied-embeddings": len(sizes) == 2,
        "tied-embeddings-all": len(sizes) == 1,
        "transformer-ffn-activation": "relu",
        "transformer-guided-alignment-layer": "last",
    }
    random, tensors = np.random.default_rng(0), {}
    text = msgspec.yaml.encode(config | changes) + b"\0"
    entries = {"special:model.yml": (0x101, (len(text),), text)}
    for name, size in tensor_sizes(config):
        if size[0] == 1:
            tensors[name] = random.normal(name.endswith("scale"), 0.1, size).astype("<f4")
            entries[name] = 0x404, size, tensors[name].tobytes()
        else:
            levels, scale = random.integers(-127, 128, size, np.int8), 73 * size["Wemb" in name] ** 0.5
            tensors[name] = levels / np.float32(scale)
            entries[name] = 0x4101, size, (levels if "Wemb" in name else levels.T).tobytes() + struct.pack("<f", scale)
    with write(folder / f"model.{pair}.intgemm.alphas.bin{suffix}", "wb") as file:
        file.write(marian_binary(entries))
    return config, tensors


def marian_binary(entries):
    """`entries` has each tensor's type, shape and data."""
    data = [content + bytes(-len(content) % 256) for _, _, content in entries.values()]
    head = struct.pack("<2Q", 1, len(entries))
    for (name, (kind, shape, _)), content in zip(entries.items(), data, strict=True):
        head += struct.pack("<4Q", len(name) + 1, kind, len(shape), len(content))
    head += b"".join(name.encode() + b"\0" for name in entries)
    head += b"".join(struct.pack(f"<{len(shape)}i", *shape) for _, shape, _ in entries.values())
    padding = 256 - (len(head) + 8) % 256
    return b"".join([head, struct.pack("<Q", padding), bytes(padding), *data])


def tensor_sizes(config):
    width, hidden, (sources, targets) = config["dim-emb"], config["transformer-dim-ffn"], config["dim-vocabs"]
    tables = {"Wemb": targets} if config["tied-embeddings-all"] else {"encoder_Wemb": sources, "decoder_Wemb": targets}
    yield from ((name, (rows, width)) for name, rows in tables.items())
    yield "decoder_ff_logit_out_b", (1, targets)
    for side, attention in (("encoder", "self"), ("decoder", "context")):
        for layer in (f"{side}_l{number + 1}" for number in range(config[f"{side[:3]}-depth"])):
            products = {f"{attention}_W{part}": (width, width) for part in "qkvo"}
            products |= {"ffn_W1": (width, hidden), "ffn_W2": (hidden, width)}
            norms = [f"{attention}_Wo", "ffn_ffn"]
            if side == "decoder":
                yield f"{layer}_rnn_W", (width, width)
                products["rnn_Wf"] = width, width
                norms.append("rnn_ffn")
            for name, size in products.items():
                yield from ((f"{layer}_{name}", size), (f"{layer}_{name.replace('W', 'b')}", (1, size[1])))
            yield from ((f"{layer}_{norm}_ln_{part}", (1, width)) for norm in norms for part in ("scale", "bias"))


def forward(config, tensors, source, target):
    """The logits before each target token and after the last, and the last layer's attention to the source."""
    width, heads = config["dim-emb"], config["transformer-heads"]
    target_table = tensors.get("decoder_Wemb", tensors.get("Wemb")).astype(float)

    def with_positions(embeddings):
        angles = np.outer(np.arange(len(embeddings)), 1e-4 ** (np.arange(width // 2) / (width // 2 - 1)))
        return embeddings * math.sqrt(width) + np.hstack([np.sin(angles), np.cos(angles)])

    def affine(x, module, part):
        return x @ tensors[f"{module}_W{part}"] + tensors[f"{module}_b{part}"]

    def norm(x, module):
        standard = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return standard * tensors[f"{module}_ln_scale"] + tensors[f"{module}_ln_bias"]

    def attend(x, context, module):
        q, k, v = (
            affine(y, module, p).reshape(len(y), heads, -1) for y, p in ((x, "q"), (context, "k"), (context, "v"))
        )
        weights = np.exp(np.einsum("ihd,jhd->ihj", q, k) / math.sqrt(width // heads))
        weights /= weights.sum(2, keepdims=True)
        mixed = np.einsum("ihj,jhd->ihd", weights, v).reshape(len(x), width)
        return norm(x + affine(mixed, module, "o"), f"{module}_Wo"), weights

    def feed_forward(x, module):
        return norm(x + affine(np.maximum(affine(x, module, "1"), 0), module, "2"), f"{module}_ffn")

    def ssru(x, module):
        forget, cells = 1 / (1 + np.exp(-affine(x, module, "f"))), [np.zeros(width)]
        for gate, candidate in zip(forget, x @ tensors[f"{module}_W"], strict=True):
            cells.append(gate * cells[-1] + (1 - gate) * candidate)
        return norm(x + np.maximum(cells[1:], 0), f"{module}_ffn")

    encoded = with_positions(tensors.get("encoder_Wemb", target_table)[source])
    for layer in (f"encoder_l{number + 1}" for number in range(config["enc-depth"])):
        encoded = feed_forward(attend(encoded, encoded, f"{layer}_self")[0], f"{layer}_ffn")
    x = with_positions(np.vstack([np.zeros(width), target_table[target]]))
    for layer in (f"decoder_l{number + 1}" for number in range(config["dec-depth"])):
        x, attention = attend(ssru(x, f"{layer}_rnn"), encoded, f"{layer}_context")
        x = feed_forward(x, f"{layer}_ffn")
    return x @ target_table.T + tensors["decoder_ff_logit_out_b"], attention
