"""Runs the contenders over the user's documents, the source's chat template and a model."""

from collections.abc import Iterable, Iterator
from io import StringIO
from typing import Any

from ..corpus.formats.base import Batch
from ..sources.chat_samples import chat_samples
from ..support.terminal import byte_progress, note
from .contenders import Contender
from .tally import Tally

_PASSAGE_CHARS = 2000
_WARMING_CHARS = 500_000


def compare_on(
    batches: Iterable[Batch], size_on_disk: int, contenders: dict[str, Contender], readable: bool
) -> dict[str, Any]:
    """The report. Its tokens are quoted text if it is to be `readable`, and else their names."""
    tallies = {name: Tally(contender) for name, contender in contenders.items()}
    size = documents = 0
    with byte_progress("comparing", size_on_disk) as advance:
        for batch in batches:
            if texts := batch.texts.strings():
                for contender in contenders.values() if not size else ():
                    contender.encode(["".join(texts)[:_WARMING_CHARS]])  # or setting up is timed
                documents -= batch.continues
                _count(texts, documents, tallies)
                documents += len(texts)
                size += batch.texts.size
            advance(batch.size)
    if not size:
        raise ValueError("the inputs have no text")

    source, on_chats = contenders["source"], _on_chat_template(contenders)
    report: dict[str, Any] = {"bytes": size, "documents": documents}
    for name, tally in tallies.items():
        side = "other" if name == "other" else "greedy"
        report[name] = own = tally.totals(size, documents)
        own["differences"] = tally.commonest_differences(source, side, readable)
        if on_chat := on_chats.get(name):
            share = on_chat.identical_share
            own["chat_template_as_source"] = None if share is None else share == 1
            own["chat_template_differences"] = on_chat.commonest_differences(source, side, readable)
    return report


def bits_per_byte(
    model: Any, inputs: list[Iterator[Batch]], bytes_of_each: int, contenders: dict[str, Contender]
) -> dict[str, float]:
    from .model_quality import Scorer

    if not all(contender.has_source_ids for contender in contenders.values()):
        raise ValueError(
            "the two tokenizers have different vocabularies, so no model can read both. Leave out "
            "--model."
        )
    scorer = Scorer(model, max(len(contender.tokenizer) for contender in contenders.values()))
    passages = [passage for batches in inputs for passage in _passages(batches, bytes_of_each)]
    sizes = [len(passage.encode()) for passage in passages]
    bits = dict.fromkeys(contenders, 0.0)
    with byte_progress("scoring", sum(sizes)) as advance:
        for passage, size in zip(passages, sizes, strict=True):
            for name, contender in contenders.items():
                bits[name] += scorer.bits(contender.encode([passage])[0])
            advance(size)
    return {name: total / max(sum(sizes), 1) for name, total in bits.items()}


def _count(texts: list[str], first_document: int, tallies: dict[str, Tally]) -> None:
    splits = {name: tally.measure(texts, first_document) for name, tally in tallies.items()}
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
    _count(samples, 0, tallies)
    return tallies


def _passages(batches: Iterable[Batch], wanted_bytes: int) -> Iterator[str]:
    """The first documents, in parts of about one size that end with a line where they can."""
    for text in (text for batch in batches for text in batch.texts):
        document = StringIO(str(text, "utf-8"))
        while passage := document.read(_PASSAGE_CHARS) + document.readline(_PASSAGE_CHARS):
            yield passage
            if (wanted_bytes := wanted_bytes - len(passage.encode())) <= 0:
                return
