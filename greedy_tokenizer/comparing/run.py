"""Runs the contenders over the user's files, the source's chat template and a model."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ..sources.chat_samples import chat_samples
from ..storage.files import NOT_UTF8
from ..support.terminal import byte_progress, note
from .contenders import Contender
from .tally import Tally

_DOCUMENT_CHARS = 2000
_BATCH = 256


def compare_on(files: list[Path], contenders: dict[str, Contender]) -> dict[str, Any]:
    """The report, as `--json` prints it."""
    tallies = {name: Tally(contender) for name, contender in contenders.items()}
    size = 0
    with byte_progress("comparing", sum(path.stat().st_size for path in files)) as advance:
        documents = (document for path in files for document in _documents(path))
        while batch := list(islice(documents, _BATCH)):
            for contender in contenders.values() if not size else ():
                contender.encode(batch)  # so that building tables is not timed
            _count(batch, tallies)
            size += (batch_size := len("".join(batch).encode()))
            advance(batch_size)
    if not size:
        raise ValueError("the files have no text")

    source, on_chats = contenders["source"], _on_chat_template(contenders)
    report: dict[str, Any] = {"bytes": size, "documents": tallies["source"].documents}
    for name, tally in tallies.items():
        side = "other" if name == "other" else "greedy"
        report[name] = tally.totals(size)
        report[name]["differences"] = tally.commonest_differences(source, side)
        if on_chat := on_chats.get(name):
            share = on_chat.identical_share
            report[name]["chat_template_as_source"] = None if share is None else share == 1
            report[name]["chat_template_differences"] = on_chat.commonest_differences(source, side)
    return report


def bits_per_byte(
    model: Any, files: list[Path], bytes_of_each: int, contenders: dict[str, Contender]
) -> dict[str, float]:
    from .model_quality import Scorer

    if not all(contender.has_source_ids for contender in contenders.values()):
        raise ValueError(
            "the two tokenizers have different vocabularies, so no model can read both. Leave out "
            "--model."
        )
    scorer = Scorer(model, max(len(contender.tokenizer) for contender in contenders.values()))
    documents = []
    for path in files:
        left = bytes_of_each
        for document in _documents(path):
            documents.append(document)
            if (left := left - len(document.encode())) <= 0:
                break
    sizes = [len(document.encode()) for document in documents]
    bits = dict.fromkeys(contenders, 0.0)
    with byte_progress("scoring", sum(sizes)) as advance:
        for document, size in zip(documents, sizes, strict=True):
            for name, contender in contenders.items():
                bits[name] += scorer.bits(contender.encode([document])[0])
            advance(size)
    return {name: total / max(sum(sizes), 1) for name, total in bits.items()}


def _count(texts: list[str], tallies: dict[str, Tally]) -> None:
    splits = {name: tally.measure(texts) for name, tally in tallies.items()}
    for name, tally in tallies.items():
        for theirs, ours in zip(splits["source"], splits[name], strict=True):
            tally.align(theirs, ours)


def _on_chat_template(contenders: dict[str, Contender]) -> dict[str, Tally]:
    source = contenders["source"].tokenizer
    if not getattr(source, "chat_template", None):
        return {}
    try:
        samples = chat_samples(source.chat_template, source.special_tokens_map)
    except Exception as error:
        note(f"warning: the source's chat template is left out, because it fails: {error}")
        return {}
    tallies = {name: Tally(contender) for name, contender in contenders.items()}
    _count(samples, tallies)
    return tallies


def _documents(path: Path) -> Iterator[str]:
    """Of about the same size, and ending with a line where the lines allow it."""
    with path.open(encoding="utf-8-sig") as file:
        try:
            while document := file.read(_DOCUMENT_CHARS):
                yield document + file.readline(_DOCUMENT_CHARS)
        except UnicodeDecodeError:
            raise ValueError(f"{path}: {NOT_UTF8}") from None
