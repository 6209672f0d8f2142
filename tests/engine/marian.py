"""A random Marian model, in the files that OPUS-MT publishes."""

import io
import json

import sentencepiece
import torch
import transformers

# The sizes of Helsinki-NLP/opus-mt-en-de.
OPUS_MT = {
    "vocab_size": 58101,
    "d_model": 512,
    "encoder_layers": 6,
    "decoder_layers": 6,
    "encoder_attention_heads": 8,
    "decoder_attention_heads": 8,
    "encoder_ffn_dim": 2048,
    "decoder_ffn_dim": 2048,
    "activation_function": "swish",
    "scale_embedding": True,
    "max_position_embeddings": 512,
}
SOURCES = [
    "The committee, which met on Tuesday, will publish the report.",
    "Is the house 25 years old?",
    "今天下雨我在家",
]
TARGETS = [
    "Der Ausschuss, der am Dienstag tagte, veröffentlicht den Bericht.",
    "Ist das Haus 25 Jahre alt?",
    "Es regnet.",
]


def write_marian_model(folder, languages=(), **changes):
    """Return it as `transformers` has it."""
    sizes = OPUS_MT | changes
    pad = sizes.get("decoder_vocab_size", sizes["vocab_size"]) - 1
    special = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0, "forced_eos_token_id": 0}
    config = transformers.MarianConfig(**sizes, **special)
    torch.manual_seed(0)
    model = transformers.MarianMTModel(config).eval()
    with torch.no_grad():
        # It starts with no biases, unit gains and tiny weights, which would hide mistakes.
        for name, parameter in [*model.named_parameters(), ("final_logits_bias", model.final_logits_bias)]:
            if "embed_positions" not in name:
                is_gain = name.endswith("layer_norm.weight")
                parameter.normal_(is_gain, 0.1 if parameter.ndim == 1 else parameter.shape[1] ** -0.5)
        model.final_logits_bias[0, [1, pad]] = 20
    config.save_pretrained(folder)
    torch.save(model.state_dict(), folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    (folder / "generation_config.json").write_text(json.dumps({"bad_words_ids": [[pad]], **special}))

    source, target = _write_pieces(folder / "source.spm", SOURCES), _write_pieces(folder / "target.spm", TARGETS)
    source += [f">>{language}<<" for language in languages]
    is_separate = "decoder_vocab_size" in sizes
    tables = {"vocab.json": source, "target_vocab.json": target} if is_separate else {"vocab.json": source + target}
    for file, pieces in tables.items():
        ordered = list(dict.fromkeys(["</s>", "<unk>", *sorted(pieces)]))
        ordered += [*(f"▁w{token}" for token in range(len(ordered), pad)), "<pad>"]
        (folder / file).write_text(json.dumps({piece: token for token, piece in enumerate(ordered)}))
    (folder / "tokenizer_config.json").write_text(json.dumps({"source_lang": "en", "separate_vocabs": is_separate}))
    return model


def _write_pieces(path, sentences):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences * 5), model_writer=model, model_type="bpe", vocab_size=70, minloglevel=2
    )
    path.write_bytes(model.getvalue())
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).id_to_piece(list(range(3, 70)))
