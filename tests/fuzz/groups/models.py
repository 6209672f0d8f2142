"""Model files, each by itself and as one file of a whole model that is then loaded and run, and the catalogue."""

import gzip
import io
import json
import pickle
import shutil
import zipfile
from contextlib import suppress
from functools import cache, partial

import msgspec
import numpy as np
import sentencepiece

from jethro.models.catalog import parse_catalog
from jethro.pair import Pair
from jethro_engine.errors import ModelError
from jethro_engine.families.base import Files, Weights
from jethro_engine.families.marian import Marian
from jethro_engine.families.mozilla import Mozilla
from jethro_engine.families.t5 import T5
from jethro_engine.loading.calibration import force
from jethro_engine.loading.conversion import convert
from jethro_engine.loading.marian_file import MarianFile
from jethro_engine.loading.model import ModelSettings, load_model
from jethro_engine.loading.mozilla_folder import MozillaFolder
from jethro_engine.loading.pytorch_file import read_pytorch_file
from jethro_engine.loading.safetensors_file import read_tensors, write_tensors
from jethro_engine.loading.shortlist_file import read_shortlist
from jethro_engine.network.reference import ReferenceBackend
from tests.engine.loading.test_shortlist_file import shortlist
from tests.engine.mozilla import SHAPES, marian_binary
from tests.fuzz.target import Target, as_file, literals, scratch_folder, text_of

_EN_DE = Pair("en", "de")
_SENTENCE = "translate English to German: Is the house 25 years old?"
_MOZILLA_WEIGHTS = "model.ende.intgemm.alphas.bin"
_DATA = np.arange(6, dtype="<f4")
# A checkpoint's index in pickle's text form: one tensor of two rows, at offset 0 of storage "0".
INDEX = (
    b"ccollections\nOrderedDict\n)RVweight\nctorch._utils\n_rebuild_tensor_v2\n"
    b"((Vstorage\nctorch\n%bStorage\nV0\nVcpu\nI6\ntQI0\n(I2\nI3\nt(I3\nI1\nttRq\x01s."
)


def targets():
    yield Target("safetensors", check_safetensors, _safetensors_files, max_bytes=1024)
    yield Target("pytorch", check_pytorch, _pytorch_files, max_bytes=1024)
    yield Target("marian", check_marian, _marian_files)
    yield Target("shortlist", check_shortlist, lambda: [shortlist(), shortlist((0, 1), (3,))], max_bytes=256)
    yield Target("catalogue", check_catalogue, _catalogues, partial(_words, "jethro/models/catalog.py"))
    tokens = partial(_words, "services/engine/jethro_engine/families/*.py")
    yield Target("configuration", check_model, partial(_model_files, "config.json", "model.yml"), tokens)
    yield Target("vocabulary", check_model, partial(_model_files, "vocab.json", ".spm", ".model"))


def check_safetensors(data):
    """The header is given without its length if it starts with a brace, so that it can grow and shrink."""
    if data.startswith(b"{"):
        data = len(data).to_bytes(8, "little") + data + _DATA.tobytes()
    try:
        tensors = read_tensors(as_file(data))
    except ValueError:
        return
    _check_size(tensors.values(), data)
    assert _described(read_tensors(as_file(_safetensors(tensors)))) == _described(tensors)


def check_pytorch(data):
    """The input is tried as a whole file, and as the index of a file in each format."""
    for content in (data, *around_index(data)):
        with suppress(ValueError, ModelError):
            _check_size(read_pytorch_file(as_file(content)).values(), content)


def check_marian(data):
    with suppress(ValueError):
        _check_size(MarianFile(data).values(), data)
    as_file(b"", "mozilla-file/vocab.spm")
    folder = as_file(data, f"mozilla-file/{_MOZILLA_WEIGHTS}").parent
    with suppress(ValueError, ModelError):
        MozillaFolder(folder, _EN_DE).read("model.yml")


def check_shortlist(data):
    """The kernels index with its tokens, so each must be in the vocabulary."""
    with suppress(ValueError):
        table = read_shortlist(data, source_size=8, target_size=7)
        assert (len(table), table.max(initial=0) < 7) == (8, True)


def check_catalogue(data):
    try:
        catalog = parse_catalog(text_of(data))
    except ValueError:
        return
    assert all(problem.isascii() and problem.isprintable() for problem in catalog.skipped)
    for pair, entry in catalog.entries.items():
        assert Pair.parse(str(pair)) == pair
        for file in (entry.files.model, *entry.files.vocabularies.values()):
            assert not {"", ".", ".."} & set(file.path.split("/"))


def check_model(data):
    """The first line names a family and one of its files, which the rest replaces. What loads must also run."""
    name, _, content = data.partition(b"\n")
    family, _, file = text_of(name).partition("/")
    if file not in _small_files().get(family, ()):
        return
    folder = _write_model(family, _small_files()[family] | {file: content})
    shutil.rmtree(cache_folder := scratch_folder() / "cache", ignore_errors=True)
    try:
        model = load_model(_EN_DE, ModelSettings(cache_dir=cache_folder, catalog="off", model=str(folder)))
    except ModelError:
        return
    vocabulary, size = model.vocabulary, model.network.shape.vocabulary_size
    source = vocabulary.frame(vocabulary.encode(f"{_SENTENCE} 猫"))
    assert all(type(token) is int and token >= 0 for token in source)
    assert 0 <= model.network.shape.end_token < size
    best = force(model.network, source, [1, 2], count=1).best
    assert np.isfinite(best.scores).all()
    vocabulary.decode(range(size))
    vocabulary.source.unspellable("猫a²")


def _check_size(tensors, content):
    """No tensor is far larger than its file, since conversion copies it. Reading it all shows that it is there."""
    for tensor in tensors:
        assert tensor.size <= len(content)
        tensor.tobytes()


def _described(tensors):
    return {name: (tensor.dtype, tensor.shape, tensor.tobytes()) for name, tensor in tensors.items()}


def _safetensors(tensors):
    write_tensors(file := io.BytesIO(), tensors)
    return file.getvalue()


def _safetensors_files():
    entries = (
        {"dtype": kind, "shape": [2, 3], "data_offsets": [0, size]} for kind, size in [("F32", 24), ("BF16", 12)]
    )
    headers = [json.dumps({"__metadata__": {}, "a": entry, "b": entry}).encode() for entry in entries]
    return [*headers, _safetensors({"a": _DATA, "b": _DATA.astype(np.uint8).reshape(2, 3)})]


def around_index(index):
    with zipfile.ZipFile(new := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("a/data.pkl"), index)
        archive.writestr(zipfile.ZipInfo("a/data/0"), _DATA.tobytes())
    magic, version, system, keys = (pickle.dumps(each, 2) for each in (0x1950A86A20F9469CFC6C, 1001, {}, ["0"]))
    return new.getvalue(), b"".join([magic, version, system, index, keys, (6).to_bytes(8, "little"), _DATA.tobytes()])


def _pytorch_files():
    return [INDEX % b"Float", INDEX % b"BFloat16", *around_index(INDEX % b"Float")]


def _marian_files():
    entries = {"special:model.yml": (0x101, (4,), b"a: 1"), "bias": (0x404, (1, 6), _DATA.tobytes())}
    content = marian_binary(entries | {"Wemb": (0x4101, (2, 2), b"abcd" + _DATA[1].tobytes())})
    return [content, gzip.compress(content, mtime=0)]


def _catalogues():
    model = {"path": "a/model.bin.gz", "uncompressedSize": 9, "uncompressedHash": "0" * 64}
    files = {"model": model, "vocab": {"path": "a/vocab.spm"}, "lexicalShortlist": {"path": "a/lex.bin"}}
    entry = {"architecture": "tiny", "releaseStatus": "Release", "files": files}
    models = {"pt-en": [entry], "en-zh_hant": [entry | {"releaseStatus": None}]}
    return [json.dumps({"baseUrl": "..", "models": models}).encode()]


def _words(glob):
    words = [word for word in literals(glob) if b" " not in word and b"\n" not in word]
    return [form % word for word in words for form in (b'"%b"', b'"%b": 1, ', b"%b: 1\n")]


def _model_files(*endings):
    files = ((f"{family}/{name}", data) for family, files in _small_files().items() for name, data in files.items())
    return [b"%b\n%b" % (name.encode(), data) for name, data in files if name.endswith(endings)]


@cache
def small_vocabulary():
    options = {"model_type": "bpe", "vocab_size": 50, "normalization_rule_name": "identity", "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([_SENTENCE, "X0123456789"]), model_writer=(written := io.BytesIO()), **options
    )
    return written.getvalue()


@cache
def _small_files():
    """All but the weights of the smallest model of each family."""
    pieces = small_vocabulary()
    names = sentencepiece.SentencePieceProcessor(model_proto=pieces).id_to_piece(list(range(50)))
    t5 = {"model_type": "t5", "d_model": 32, "num_heads": 2, "d_kv": 16, "d_ff": 32, "num_layers": 1}
    t5 |= {"layer_norm_epsilon": 1e-6, "relative_attention_num_buckets": 8, "relative_attention_max_distance": 16}
    t5 |= {"task_specific_params": {"translation_en_to_de": {"prefix": "translate English to German:"}}}
    marian = {"model_type": "marian", "d_model": 32, "activation_function": "swish", "bad_words_ids": [[1]]}
    for side in ("encoder", "decoder"):
        marian |= {f"{side}_attention_heads": 2, f"{side}_ffn_dim": 32, f"{side}_layers": 1}
    tokens = {"vocab_size": 50, "decoder_start_token_id": 1, "eos_token_id": 2}
    mozilla = SHAPES["small"] | {"dim-vocabs": [50, 50], "dec-depth": 1, "tied-embeddings-all": True}
    mozilla |= {"transformer-ffn-activation": "relu", "transformer-guided-alignment-layer": "last"}
    return {
        "t5": {"config.json": json.dumps(t5 | tokens).encode(), "spiece.model": pieces},
        "marian": {
            "config.json": json.dumps(marian | tokens).encode(),
            "tokenizer_config.json": b'{"source_lang": "en", "target_lang": "de", "separate_vocabs": false}',
            "vocab.json": json.dumps({name: token for token, name in enumerate(names)}).encode(),
            "source.spm": pieces,
            "target.spm": pieces,
        },
        "mozilla": {"model.yml": msgspec.yaml.encode(mozilla), "vocab.spm": pieces},
    }


@cache
def _weights(family):
    """Random tensors, of the names and shapes that the family asks for."""
    tensors, random = {}, np.random.default_rng(0)

    class Invented(Weights):
        def take(self, name, *shape):
            return tensors.setdefault(name, random.normal(0, 0.1, shape).astype("<f4"))

    read = {"t5": T5, "marian": Marian, "mozilla": Mozilla}[family]
    convert(read(Files(_small_files()[family].get), _EN_DE, None), Invented({}), ReferenceBackend())
    return tensors


def _write_model(family, files):
    if configuration := files.get("model.yml"):
        entries = {name: (0x404, tensor.shape, tensor.tobytes()) for name, tensor in _weights(family).items()}
        weights = marian_binary(entries | {"special:model.yml": (0x101, (len(configuration),), configuration)})
        files = files | {_MOZILLA_WEIGHTS: weights}
    else:
        files = files | {"model.safetensors": _safetensors(_weights(family))}
    for name, content in files.items():
        as_file(content, f"{family}/{name}")
    return scratch_folder() / family
