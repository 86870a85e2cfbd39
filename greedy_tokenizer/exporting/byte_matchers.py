"""What llama.cpp and RWKV's own tokenizers share: they match the bytes of a text, and no more."""

from collections.abc import Iterator

from ..definition.components import Step
from ..definition.definition import Definition
from ..definition.prefix_space import has_prefix_space, with_prefix_space
from ..definition.spaces import TO_SPACE, with_real_spaces
from ..definition.spelling import UTF8_BYTES
from ..matching.lexicon import lexicon_of
from .job import ExportJob, examples

NO_PREFIX_REMEDY = "(`mock --no-add-prefix-space` leaves it out)"


def missing_bytes(definition: Definition) -> list[str]:
    present = set(definition.token_bytes)
    missing = [data for data in UTF8_BYTES if data not in present]
    return [f"missing bytes (no token for {examples(missing)})"] if missing else []


def beyond_byte_matching(job: ExportJob) -> Iterator[str]:
    """Names each part of the tokenizer that does more than take the longest match of bytes."""
    definition, template = job.definition, job.tokenizer.engine.template
    if steps := list(_text_steps(definition)):
        yield from steps
    elif not _decodes_by_joining(job):
        yield f"its decoder ({_kinds(definition.decoder)})"
    yield from missing_bytes(definition)
    if job.bos_eos and (around := template.before + template.after):
        yield (
            f"the {examples(list(map(definition.text_of, around)))} that its template adds to "
            "each text (pass --no-bos-eos, and add that yourself)"
        )
    if flagged := [t.content for t in definition.added.values() if t.minds_neighbours]:
        yield f"lstrip, rstrip or single_word on {examples(flagged)}"

    entries, winners = definition.token_bytes, lexicon_of(definition).winners
    # Of two entries with the same bytes, these runtimes give the later one.
    last = {data: token_id for token_id, data in enumerate(entries) if data}
    cut_out = {entries[token_id] for token_id in definition.added}
    if retired := [i for data, i in last.items() if data not in cut_out and winners.get(data) != i]:
        yield (
            f"the retired tokens {examples(list(map(definition.text_of, retired)))}, which would "
            "match again (mock the source with --no-retire-tokens)"
        )
    # In a byte-level vocabulary, an added `Ġa` may have the id that matching gives to ` a`.
    names = {i: definition.added[i].content for i in winners.values() if i in definition.added}
    if twofold := [name for i, name in names.items() if name.encode() != entries[i]]:
        yield f"the added tokens {examples(twofold)}, which also spell other bytes"


def _text_steps(definition: Definition) -> Iterator[str]:
    # Both remedies below respell `▁`, so the steps that write it are not named apart.
    definition = with_real_spaces(definition)
    if has_prefix_space(definition):
        yield f"its prefix space {NO_PREFIX_REMEDY}"
        definition = with_prefix_space(definition, False)
    if definition.normalizer == [TO_SPACE]:
        yield (
            "its reading of ▁ as a space (`mock --substitute-space`, then set "
            "backend_tokenizer.normalizer = None, and save again)"
        )
    elif normalizer := definition.normalizer:
        yield f"its normalizer ({_kinds(normalizer)})"
    if splitters := list(filter(_splits_or_respells, definition.pre_tokenizer)):
        yield f"its word boundaries ({_kinds(splitters)})"
    if (words := definition.vocabulary.words).kind != "none":
        yield f"its word marks ({words.affix})" if words.affix else "its vocabulary of whole words"


def _splits_or_respells(step: Step) -> bool:
    if step["type"] == "ByteLevel":
        return bool(step.get("use_regex", True))
    return not (step.get("replacement") == " " and not step.get("split", True))


def _decodes_by_joining(job: ExportJob) -> bool:
    """Whether decoding does no more than join the tokens' bytes, as these runtimes do."""
    winners = lexicon_of(job.definition).winners
    # Sorting puts a space first, where a decoder that strips the first space would show itself.
    pieces = sorted(data for data in winners if data >= b" " and is_text(data))
    text = job.tokenizer.engine.decoder.decode([winners[data] for data in pieces], False)
    return text.encode() == b"".join(pieces)


def is_text(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def _kinds(steps: list[Step]) -> str:
    return ", ".join(dict.fromkeys(step["type"] for step in steps)) or "none"
