"""Finds the definition in what a constructor was given."""

import json
from typing import Any

from ..definition.definition import Added, Definition
from ..definition.spelling import Spelling
from ..definition.vocabulary import make_vocabulary
from ..support.internals import SLOW_TWIN
from .files import StrPath, blaming, read_json
from .saved_format import MANIFEST, check_version, is_greedy, ordinary_texts, read_greedy
from .settings import OLD_EDGES, special_tokens_in
from .stand_ins import without_stand_ins

_NOT_GREEDY = (
    "is not a greedy tokenizer. To make it one, use from_other_pretrained or mock_tokenizer."
)


def take_definition(
    vocab: Any, vocab_path: StrPath | None, spelling: Spelling | None, kwargs: dict[str, Any]
) -> tuple[Definition, list[str]]:
    """Also gives the texts that have a role but are to stay ordinary tokens.

    Takes out of `kwargs` what it has used, because transformers would copy and save the rest.
    """
    manifest, path = kwargs.pop(MANIFEST, None), kwargs.pop("tokenizer_file", None)
    backend = kwargs.pop("tokenizer_object", None)
    folder = kwargs.get("name_or_path")
    kwargs.pop(SLOW_TWIN, None)
    if manifest is not None:
        check_version(manifest)

    if isinstance(vocab, Definition):
        definition = vocab
    elif path is not None or backend is not None:
        with blaming(path or "tokenizer_object"):
            document = read_json(path) if path else json.loads(backend.to_str())
            if manifest is None and not is_greedy(document):
                raise ValueError(f"{path or 'tokenizer_object'} {_NOT_GREEDY}")
            definition = read_greedy(document, manifest)
    elif manifest is not None:
        raise ValueError(f"{folder} has no tokenizer.json, which holds the vocabulary")
    elif vocab_path is not None and folder:
        # Saved by ModelTC/greedy-tokenizer, which has one spelling and scrambles `vocab`.
        tokens = read_json(vocab_path)
        if not isinstance(tokens, list):
            raise ValueError(f"{folder} {_NOT_GREEDY}")
        with blaming(vocab_path):
            definition = Definition.plain(make_vocabulary(tokens, spelling or "text"))
    else:
        definition = _from_user(vocab, vocab_path, spelling, kwargs)

    listed = kwargs.pop("added_tokens_decoder", None) or {}
    with blaming("tokenizer_config.json" if folder else "added_tokens_decoder"):
        stand_ins = manifest.get("stand_ins", []) if manifest else []
        added = {int(i): Added.of(token) for i, token in listed.items() if int(i) not in stand_ins}
        definition = definition.with_tokens_at(added)
        texts = ordinary_texts(definition, manifest) if manifest else {}
    ordinary = kwargs.pop("_ordinary_tokens", list(texts.values()))
    kwargs |= without_stand_ins(kwargs, texts)
    kwargs[OLD_EDGES] = without_stand_ins(kwargs.get(OLD_EDGES, {}), texts)
    return definition, ordinary


def _from_user(
    vocab: Any, vocab_path: StrPath | None, spelling: Spelling | None, kwargs: dict[str, Any]
) -> Definition:
    if vocab is None and vocab_path is None:
        if folder := kwargs.get("name_or_path"):
            raise ValueError(f"{folder} has no vocabulary: neither tokenizer.json nor vocab.json")
        raise ValueError("a vocabulary is needed: pass vocab= or vocab_path=")
    if vocab is not None and vocab_path is not None:
        raise ValueError("pass vocab= or vocab_path=, not both")
    special = set(map(str, special_tokens_in(kwargs)))
    if vocab_path is None:
        return Definition.plain(make_vocabulary(vocab, spelling, special))
    with blaming(vocab_path):
        return Definition.plain(make_vocabulary(read_json(vocab_path), spelling, special))
