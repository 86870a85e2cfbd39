"""Reads a SentencePiece model."""

from base64 import b64encode
from dataclasses import replace
from importlib import import_module

from ..spec.components import Document, Step, component_of, metaspace, replace_regex, replace_text
from ..spec.definition import Added
from ..spec.prefix_space import SENTENCEPIECE_SPACE
from .documents import Source, refusal, source_of_document

_UNKNOWN, _CONTROL = 2, 3  # types of piece


def source_of_sentencepiece(serialized: bytes, tokens: list[str] | None = None) -> Source:
    """`tokens` is the vocabulary by id, where a tokenizer numbers the pieces its own way."""
    # By name, or transformers would require it of remote code.
    model = import_module("sentencepiece.sentencepiece_model_pb2").ModelProto.FromString(serialized)
    spec, trainer = model.normalizer_spec, model.trainer_spec
    if trainer.treat_whitespace_as_suffix or not spec.escape_whitespaces:
        raise refusal("its SentencePiece model does not write spaces as a leading ▁")
    normalizer: list[Step] = []
    if spec.precompiled_charsmap:
        charsmap = b64encode(spec.precompiled_charsmap).decode()
        normalizer.append({"type": "Precompiled", "precompiled_charsmap": charsmap})
    if spec.remove_extra_whitespaces:
        normalizer += [replace_regex(r"\A +| +\z", ""), replace_regex(" {2,}", " ")]
    normalizer.append(replace_text(" ", SENTENCEPIECE_SPACE))
    if spec.add_dummy_prefix:
        normalizer.append({"type": "Prepend", "prepend": SENTENCEPIECE_SPACE})

    tokens = tokens or [piece.piece for piece in model.pieces]
    ids = {token: token_id for token_id, token in enumerate(tokens)}
    special = [p for p in model.pieces if p.type in (_UNKNOWN, _CONTROL) and p.piece in ids]
    document: Document = {
        "model": {
            "type": "Unigram",
            "vocab": [(token, 0) for token in tokens],
            "unk_id": next((ids[piece.piece] for piece in special if piece.type == _UNKNOWN), None),
            "byte_fallback": trainer.byte_fallback,
        },
        "added_tokens": [{"id": ids[p.piece], **Added(p.piece)._asdict()} for p in special],
        "normalizer": component_of("normalizer", normalizer),
        "decoder": metaspace(SENTENCEPIECE_SPACE, "always" if spec.add_dummy_prefix else "never"),
    }
    source = source_of_document(document)
    roles = {f"{role}_token": getattr(trainer, f"{role}_piece") for role in ("bos", "eos", "pad")}
    controls = {piece.piece for piece in special}
    source.settings.update({role: token for role, token in roles.items() if token in controls})
    processor = import_module("sentencepiece").SentencePieceProcessor(model_proto=serialized)
    return replace(source, encode=processor.encode)
