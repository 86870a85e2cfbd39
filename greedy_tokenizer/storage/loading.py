"""Finds the definition in what a constructor was given, or in the folder that is being loaded."""

import json
import logging
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from ..definition.adding import with_tokens_at
from ..definition.definition import Added, Definition
from ..definition.spelling import Spelling
from ..definition.vocabulary import make_vocabulary
from ..support.internals import SLOW_TWIN
from .files import StrPath, blaming, read_json
from .folders import notice_in
from .saved_format import check_version, is_greedy, ordinary_texts, read_greedy
from .saving import CONFIG_FILE, TOKENIZER_FILE
from .settings import FLAGS, MANIFEST, edge_tokens, special_tokens_in
from .stand_ins import without_stand_ins

_NOT_GREEDY = (
    "is not a greedy tokenizer. To make it one, use from_other_pretrained or mock_tokenizer."
)


@dataclass(frozen=True)
class Draft:
    """What a tokenizer is made from. Mocking and loading pass one to the constructor as `vocab`."""

    definition: Any = None  # None: it is in the files that the other keywords name
    ordinary_tokens: Collection[str] = ()  # texts that have a role, but must not become special
    # The BOS and EOS that the template was made for. The constructor's keywords may replace them.
    edge_tokens: dict[str, str] = field(default_factory=dict)

    def edge_ids(self) -> dict[str, int]:
        ids = {role: self.definition.id_of_text(text) for role, text in self.edge_tokens.items()}
        return {role: token_id for role, token_id in ids.items() if token_id is not None}


def loading_options(paths: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The constructor's keywords that take the place of those in a folder's config."""
    # The stock class saves flags that it never obeyed, so only the caller's count.
    options: dict[str, Any] = dict.fromkeys(FLAGS) if paths.get("tokenizer_file") else {}
    if edge_tokens(given) and (config := paths.get("tokenizer_config_file")):
        options["vocab"] = Draft(edge_tokens=edge_tokens(read_json(config)))
    return options | given


def explain_failed_load(error: ValueError, place: StrPath) -> None:
    """Raises a clearer error, if the cause is a damaged folder."""
    if isinstance(error, json.JSONDecodeError):
        name = TOKENIZER_FILE if '"added_tokens"' in error.doc[:200] else CONFIG_FILE
        raise ValueError(f"{name} in {place} is not valid JSON, or is cut short: {error}") from None
    if notice := notice_in(error):
        raise ValueError(f"{place}: {notice}") from None


def take_draft(
    vocab: Any, vocab_path: StrPath | None, spelling: Spelling | None, kwargs: dict[str, Any]
) -> Draft:
    """Takes out of `kwargs` what it has used, because transformers would copy and save the rest."""
    manifest, path = kwargs.pop(MANIFEST, None), kwargs.pop("tokenizer_file", None)
    backend = kwargs.pop("tokenizer_object", None)
    folder = kwargs.get("name_or_path")
    kwargs.pop(SLOW_TWIN, None)
    if manifest is not None:
        check_version(manifest)
    if isinstance(vocab, Draft):
        draft, vocab = vocab, None
    else:
        draft = Draft(vocab if isinstance(vocab, Definition) else None)

    if draft.definition is not None:
        definition = draft.definition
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
    with blaming(CONFIG_FILE if folder else "added_tokens_decoder"):
        stand_ins = manifest.get("stand_ins", []) if manifest else []
        added = {int(i): Added.of(token) for i, token in listed.items() if int(i) not in stand_ins}
        definition = with_tokens_at(definition, added)
        texts = ordinary_texts(definition, manifest) if manifest else {}
    kwargs |= without_stand_ins(kwargs, texts)
    ordinary = [*draft.ordinary_tokens, *texts.values()]
    return Draft(definition, ordinary, without_stand_ins(draft.edge_tokens, texts))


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


def _is_not_about_our_class(record: logging.LogRecord) -> bool:
    """transformers 4 warns that our saved class is the stock one, which is on purpose."""
    message = record.getMessage()
    return not ("is not the same type" in message and "is 'GreedyTokenizer" in message)


logging.getLogger("transformers.tokenization_utils_base").addFilter(_is_not_about_our_class)
