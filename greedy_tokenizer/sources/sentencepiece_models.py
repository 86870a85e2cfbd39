"""Reads a SentencePiece model, and repeats its normalizing with stock steps."""

import re
from base64 import b64encode
from dataclasses import replace
from typing import Any

from ..definition.adding import cut_for_prefix
from ..definition.components import (
    Document,
    Step,
    component_of,
    metaspace,
    replace_regex,
    replace_text,
    stock_component,
)
from ..definition.definition import Added
from ..definition.spaces import FROM_SPACE
from ..definition.spelling import SENTENCEPIECE_SPACE
from ..definition.whole_tokens import keeping_whole
from ..storage.files import check_file
from .decoders import joining_bytes
from .documents import Source, refusal, source_of_document
from .formats.vocab_file import VocabFile

_UNKNOWN, _CONTROL, _USER_DEFINED, _UNUSED = 2, 3, 4, 5  # types of piece
_PLACEHOLDER = "\ufdd3{}\ufdd4"  # Unicode keeps these characters for programs' own use
_RULES_TRIED = 2000
# A protobuf message whose first field is a piece, whose first field is its text.
_MODEL_START = re.compile(rb"\n[\x03-\x7f]\n[\x01-\x7f].{1,127}?\x15", re.DOTALL)


def read_sentencepiece(file: VocabFile) -> Source | None:
    if not _MODEL_START.match(file.head):
        return None
    return source_of_sentencepiece(check_file(file.path).read_bytes())


def source_of_sentencepiece(
    serialized: bytes, tokens: list[str] | None = None, prefix_scheme: str = "first"
) -> Source:
    """`tokens` is the vocabulary by id, where a tokenizer numbers the pieces its own way."""
    # Imported only here, as they would add a tenth of a second to every import of the package.
    import sentencepiece
    from sentencepiece import sentencepiece_model_pb2 as messages

    model = messages.ModelProto.FromString(serialized)  # type: ignore[attr-defined]
    processor = sentencepiece.SentencePieceProcessor(model_proto=serialized)
    spec, trainer = model.normalizer_spec, model.trainer_spec
    if trainer.treat_whitespace_as_suffix or not spec.escape_whitespaces:
        raise refusal("its SentencePiece model does not write spaces as a leading ▁")
    tokens = tokens or [piece.piece for piece in model.pieces]
    ids = {token: token_id for token_id, token in enumerate(tokens)}
    pieces: dict[int, list[str]] = {kind: [] for kind in range(1, 7)}
    for piece in model.pieces:
        if piece.piece in ids:
            pieces[piece.type].append(piece.piece)

    whole, special = pieces[_USER_DEFINED], pieces[_UNKNOWN] + pieces[_CONTROL]
    normalizer = _hiding(whole, _character_steps(model, processor)) + _space_steps(spec)
    pre_tokenizer = [metaspace(SENTENCEPIECE_SPACE, prefix_scheme)] if spec.add_dummy_prefix else []
    pre_tokenizer += [keeping_whole(whole)] if whole else []
    document: Document = {
        "model": {
            "type": "Unigram",
            "vocab": [(token, 0) for token in tokens],
            "unk_id": next(map(ids.get, pieces[_UNKNOWN]), None),
            "byte_fallback": trainer.byte_fallback,
        },
        "normalizer": component_of("normalizer", normalizer),
        "pre_tokenizer": component_of("pre_tokenizer", pre_tokenizer),
        "decoder": component_of("decoder", joining_bytes(spec.add_dummy_prefix)),
    }
    source = source_of_document(document)
    definition = replace(
        source.definition,
        added={ids[name]: cut_for_prefix(source.definition, Added(name)) for name in special},
        retired=source.definition.retired | {ids[name] for name in pieces[_UNUSED]},
    )
    roles = {f"{role}_token": getattr(trainer, f"{role}_piece") for role in ("bos", "eos", "pad")}
    roles = {role: token for role, token in roles.items() if token in special}
    return Source(definition, source.settings | roles, encode=processor.encode)


def _character_steps(model: Any, processor: Any) -> list[Step]:
    charsmap = model.normalizer_spec.precompiled_charsmap
    if not charsmap:
        return []
    steps = [{"type": "Precompiled", "precompiled_charsmap": b64encode(charsmap).decode()}]
    # The stock step misses most rules that span several characters. NFKC's all compose a letter.
    if "ệ" in processor.normalize("e\u0323\u0302"):
        steps = [{"type": "NFC"}, *steps, {"type": "NFC"}]
    # It also takes CRLF for one character, which shows where runs of spaces are kept.
    if processor.normalize("a\r\nb") == processor.normalize("a \nb") != processor.normalize("a\rb"):
        steps.insert(0, replace_text("\r\n", " \n"))
    if model.normalizer_spec.name == "user_defined":
        _check_rules(model, steps)
    return steps


def _check_rules(model: Any, steps: list[Step]) -> None:
    from sentencepiece import SentencePieceNormalizer

    rules = SentencePieceNormalizer(model_proto=model.SerializeToString()).decompile()
    rules = [(old, new) for old, new in rules if len(old) > 1]
    stock = stock_component("normalizer", steps)
    for old, new in rules[:: len(rules) // _RULES_TRIED + 1]:
        if stock.normalize_str(old) != new:
            raise refusal(f"no stock step repeats its normalization rule from {old!r} to {new!r}")


def _hiding(whole: list[str], steps: list[Step]) -> list[Step]:
    """SentencePiece normalizes no user-defined piece, so a placeholder hides it from `steps`."""
    if not steps:
        return []
    stock = stock_component("normalizer", steps)
    texts = [piece.replace(SENTENCEPIECE_SPACE, " ") for piece in whole]
    changed = [text for text in texts if stock.normalize_str(text) != text]
    hide, show = [], []
    for number, text in enumerate(sorted(changed, key=len, reverse=True)):
        # In two parts, because a replacement takes the offsets of the last character it replaces.
        head, tail = _PLACEHOLDER.format(2 * number), _PLACEHOLDER.format(2 * number + 1)
        first, rest = text[0], text[1:]
        if rest:
            hide.append(replace_regex(f"{re.escape(first)}(?={re.escape(rest)})", head))
            hide.append(replace_regex(f"(?<={head}){re.escape(rest)}", tail))
            show.append(replace_text(tail, rest))
        else:
            hide.append(replace_text(first, head))
        show.append(replace_text(head, first))
    return [*hide, *steps, *show]


def _space_steps(spec: Any) -> list[Step]:
    """The prefix is left to `Metaspace`: a normalizer would also put it before added tokens."""
    if spec.remove_extra_whitespaces:
        # A space at the start serves as the prefix, and parts the text from a token before it.
        ends = r" +\z" if spec.add_dummy_prefix else r"\A +| +\z"
        return [replace_regex(ends, ""), replace_regex(" {2,}", " "), FROM_SPACE]
    if spec.add_dummy_prefix:  # which `Metaspace` skips if the text starts with a space
        return [FROM_SPACE, replace_regex(rf"\A{SENTENCEPIECE_SPACE}", SENTENCEPIECE_SPACE * 2)]
    return [FROM_SPACE]
