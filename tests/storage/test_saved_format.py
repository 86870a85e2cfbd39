"""A definition survives `tokenizer.json` and the manifest, and version 1 still opens."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from tokenizers import Tokenizer

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from greedy_tokenizer.definition.components import byte_level
from greedy_tokenizer.definition.definition import Definition
from greedy_tokenizer.definition.spelling import ALPHABET, byte_token
from greedy_tokenizer.definition.template import plain_slots, template_step
from greedy_tokenizer.definition.vocabulary import Vocabulary, WordRule
from greedy_tokenizer.storage.saved_format import MANIFEST, read_greedy, saved_form

CLASSES = [GreedyTokenizer, GreedyTokenizerFast]
WORDS = ["<unk>", "assis", "ass", "istant", "tan", "xyz", "é"]
BYTES = list(map(byte_token, range(256)))


def retiring(retired, tokens, spelling="text", words=WordRule()):  # noqa: B008
    plain = Definition.plain(Vocabulary(tuple(tokens), spelling, words))
    return replace(plain, retired=frozenset(map(tokens.index, retired)), unknown_id=0)


def reread(definition, with_manifest=True):
    plan, config = saved_form(definition, {})
    document, config = json.loads(json.dumps([plan.document(portable=True), config]))
    return read_greedy(document, config[MANIFEST] if with_manifest else None)


@pytest.mark.parametrize("cls", CLASSES)
@pytest.mark.parametrize(
    ("definition", "text", "tokens"),
    [
        (retiring(["assis"], [*WORDS[:-1], *ALPHABET], "byte-level"), "assistant", WORDS[2:4]),
        (retiring(["assis", "é"], WORDS + BYTES), "assé", ["ass", "<0xC3>", "<0xA9>"]),
        (retiring(["xyz", "é"], WORDS), "xyztané", ["<unk>", "tan", "<unk>"]),
        (retiring(["tan"], WORDS, words=WordRule("whole")), "tan", ["<unk>"]),
        (
            retiring(["assis"], [*WORDS, "##is"], words=WordRule("prefix", "##")),
            "assis",
            ["ass", "##is"],
        ),
    ],
)
def test_matching_never_gives_a_retired_token(cls, definition, text, tokens):
    tok = cls(vocab=reread(definition))
    stock = Tokenizer.from_str(json.dumps(tok.engine.plan.document(portable=True)))
    assert tok.tokenize(text) == tokens
    assert stock.encode(text).ids == tok.encode(text)
    for token_id in definition.retired:
        token = definition.tokens[token_id]
        assert tok.get_vocab()[token] == token_id
        assert tok.decode([token_id]) == stock.decode([token_id]) == token
        if len(token) > 1 and definition.vocabulary.words.kind != "prefix":
            assert stock.get_vocab()[token] == token_id


def test_a_definition_keeps_all_its_parts():
    definition = replace(
        retiring(["assis"], WORDS),
        drops_unknown=True,
        source_words=[byte_level(splits=True)],
        target_post_processor=[template_step(*plain_slots([4], []), WORDS)],
    )
    for copy in reread(definition), Definition.from_json(definition.to_json()):
        assert (copy.retired, copy.drops_unknown) == ({1}, True)
        assert copy.source_words == definition.source_words
        assert copy.target_post_processor == definition.target_post_processor
    alone = reread(definition, with_manifest=False)
    assert (alone.retired, alone.drops_unknown) == ({1}, True)


@pytest.mark.parametrize("cls", CLASSES)
@pytest.mark.parametrize("family", ["byte-level", "prefix", "suffix", "text"])
def test_version_1_opens_with_defaults_for_what_it_lacks(cls, family):
    folder = Path(__file__).with_name("format_1") / family
    definition = cls.from_pretrained(folder).engine.definition
    assert definition.retired == frozenset()
    assert definition.source_words is definition.target_post_processor is None
    assert reread(definition).to_json() == definition.to_json()
