"""Every field of every call equals what the stock class gives on the same backend."""

import copy
import inspect
import pickle
import random
import re

import numpy as np
import pytest
import real
from hypothesis import given, settings
from reference import SPECIAL, random_added, random_text, random_vocab, randomness, stock_twin
from tokenizers import AddedToken, normalizers, pre_tokenizers, processors

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast

FLAGS = (
    "return_token_type_ids",
    "return_attention_mask",
    "return_special_tokens_mask",
    "return_offsets_mapping",
    "return_length",
    "return_overflowing_tokens",
    "split_special_tokens",
    "add_special_tokens",
)
EXTRAS = "<s>", "</s>", "XY", "XYZ", "<t>", "señor", "你X", " ", "\u3000", "_"


def random_call(rng, draw_text):
    options = {flag: rng.random() < 0.6 for flag in FLAGS if rng.random() < 0.4}
    if rng.random() < 0.6:
        options["truncation"] = rng.choice([True, True, "only_first", "only_second"])
        options |= {
            "max_length": rng.choice([1, 4, 7, 8, 16, 24]),
            "stride": rng.choice([0, 0, 1, 3]),
        }
    if rng.random() < 0.5:
        options["padding"] = rng.choice([True, "max_length"])
        options["pad_to_multiple_of"] = rng.choice([None, None, 4])
        options["padding_side"] = rng.choice([None, "left", "right"])
        if options["padding"] == "max_length":
            options.setdefault("max_length", 12)
    if rng.random() < 0.25:
        options["return_tensors"] = "np"
    if rng.random() < 0.2:  # for the shortcut
        cut = rng.choice(
            [{}, {"truncation": True}, {"truncation": True, "max_length": rng.randint(0, 9)}]
        )
        cut |= {
            "return_tensors": rng.choice([None, "np"]),
            "add_special_tokens": rng.random() < 0.8,
        }
        text = draw_text() if rng.random() < 0.6 else [draw_text()]
        return cut | {"text": text, "return_offsets_mapping": rng.random() < 0.5}
    in_words, batch = rng.random() < 0.2, rng.choice([0, 1, 4, 9, 9])
    options["is_split_into_words"] = in_words

    def one():
        return [draw_text()[:6] for _ in range(rng.randint(1, 4))] if in_words else draw_text()

    names = rng.choice([["text"]] * 3 + [["text", "text_pair"]] * 3 + [["text", "text_target"]])
    return options | {name: [one() for _ in range(batch)] if batch else one() for name in names}


def outcome(tokenizer, call):
    try:
        return tokenizer(**call)
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt):
            raise
        return error


def plain(value):
    if isinstance(value, np.ndarray):
        return (
            str(value.dtype),
            value.shape,
            [plain(v) for v in value] if value.dtype == object else value.tolist(),
        )
    return value


def assert_same(ours, stock, call):
    expected = outcome(stock, call)
    for tokenizer in ours:
        result = outcome(tokenizer, call)
        if isinstance(expected, BaseException):
            kind = type(expected) if isinstance(expected, Exception) else ValueError  # for a panic
            # Of two rows that cannot be truncated, either may be the first to fail.
            is_race = all(
                re.search("Truncation error|`stride` must", str(e)) for e in (result, expected)
            )
            assert isinstance(result, Exception), call
            assert is_race or (type(result), str(result)) == (kind, str(expected)), call
            continue
        if isinstance(result, BaseException):
            raise result
        assert list(result) == list(expected), call
        # Where unknown text spells a special token, the backend's offsets stop a little short.
        is_short = call.get("split_special_tokens") and tokenizer.engine.plan.guarded_names
        unknown_id = tokenizer.unk_token_id if is_short else None
        for name in expected:
            assert field_of(result, name, unknown_id) == field_of(expected, name, unknown_id), (
                name,
                call,
            )
        if tokenizer.is_fast:
            assert result.n_sequences == expected.n_sequences
            for row, other in zip(result.encodings, expected.encodings, strict=True):
                known = call, bool(tokenizer.engine.definition.post_processor), unknown_id
                assert parts_of(row, *known) == parts_of(other, *known), call


def field_of(result, name, unknown_id):
    if name != "offset_mapping" or unknown_id is None:
        return plain(result[name])
    return without_unknown_stops(result[name], result["input_ids"], unknown_id)


def without_unknown_stops(spans, ids, unknown_id):
    if isinstance(ids, list | np.ndarray):
        return [without_unknown_stops(*pair, unknown_id) for pair in zip(spans, ids, strict=True)]
    return spans[0], None if ids == unknown_id else spans[1]


def parts_of(encoding, call, has_template, unknown_id):
    """The backend's own words are its tokens, so only the caller's words can be compared."""
    words = encoding.word_ids if call.get("is_split_into_words") else None
    # Without a post-processor, `tokenizers` loses track of the texts in padding and overflow.
    sequences = encoding.sequence_ids if has_template else None
    overflow = [] if "text_pair" in call else [row.ids for row in encoding.overflowing]
    offsets = without_unknown_stops(encoding.offsets, encoding.ids, unknown_id)
    return encoding.ids, encoding.type_ids, offsets, sequences, words, overflow


def edit_backend(rng, tokenizer):
    backend, (bos, eos) = (
        tokenizer.backend_tokenizer,
        [(t, tokenizer.convert_tokens_to_ids(t)) for t in ("<s>", "</s>")],
    )
    backend.post_processor = rng.choice(
        [
            processors.BertProcessing(eos, bos),
            processors.RobertaProcessing(eos, bos, add_prefix_space=rng.random() < 0.3),
            processors.TemplateProcessing("$A:2 </s>:1", "<s> $A:3 </s> $B:0", [bos, eos]),
            processors.TemplateProcessing("$A", "$B </s> $A", [eos]),
        ]
    )
    backend.normalizer = rng.choice(
        [
            None,
            None,
            normalizers.Lowercase(),
            normalizers.NFD(),
            normalizers.Prepend(" "),
            normalizers.Strip(),
        ]
    )
    if rng.random() < 0.4:
        first = rng.choice(
            [
                pre_tokenizers.Whitespace(),
                pre_tokenizers.Punctuation(),
                pre_tokenizers.Metaspace("_", rng.choice(["first", "always"]), rng.random() < 0.5),
            ]
        )
        backend.pre_tokenizer = pre_tokenizers.Sequence([first, backend.pre_tokenizer])


def trips_the_backend(tokenizer):
    """It panics on an added token that is stripped to nothing, and trims a letter for a prefix."""
    definition, trims = tokenizer.engine.definition, tokenizer.engine.template.trimming
    kinds = [step["type"] for step in definition.normalizer]
    return any(
        ("Strip" in kinds and token.content.isspace()) or ("Prepend" in kinds and trims)
        for token in definition.added.values()
        if token.normalized
    )


def test_the_first_token_of_one_short_text_keeps_its_prefix_space():
    fast = GreedyTokenizerFast(vocab=["a", "Ġ"], add_prefix_space=True, **SPECIAL)
    fast.backend_tokenizer.normalizer = normalizers.Strip()
    fast.backend_tokenizer.post_processor = processors.ByteLevel(add_prefix_space=True)
    assert_same([fast], stock_twin(fast), {"text": " a a", "return_offsets_mapping": True})


def test_trimming_takes_only_spaces_off_an_added_token():
    fast = GreedyTokenizerFast(vocab=["a", "b", "ab", " "], **SPECIAL)
    fast.add_tokens(["ab", AddedToken("word", rstrip=True, normalized=True)])
    fast.backend_tokenizer.normalizer = normalizers.Prepend(" ")
    fast.backend_tokenizer.post_processor = processors.ByteLevel(add_prefix_space=False)
    texts = ["word", "b word  b", "bab"]
    rows = fast(texts, return_offsets_mapping=True).offset_mapping
    assert [rows[0][0], rows[1][2], rows[2][2]] == [(0, 4), (2, 6), (1, 3)]


@settings(max_examples=200)
@given(randomness)
def test_random_tokenizers_and_options(rng):
    vocab, spelling = random_vocab(rng)
    flags = {
        name: rng.random() < 0.5 for name in ("add_bos_token", "add_eos_token", "add_prefix_space")
    }
    sides = {name: rng.choice(["left", "right"]) for name in ("padding_side", "truncation_side")}
    fast = GreedyTokenizerFast(vocab=vocab, spelling=spelling, **flags, **sides, **SPECIAL)
    fast.add_tokens(random_added(rng)[: rng.randint(0, 3)])
    if rng.random() < 0.5:
        edit_backend(rng, fast)
    ours, stock = [fast, GreedyTokenizer.mock_tokenizer(fast)], stock_twin(fast)
    if trips_the_backend(fast):
        return
    for _ in range(25):
        assert_same(ours, stock, random_call(rng, lambda: random_text(rng, 20, EXTRAS)))


@pytest.mark.parametrize(
    "name", ["gpt2", "roberta", "mistral", "t5", "bert", "clip", "suffix", "wordlevel"]
)
def test_real_tokenizers_and_random_options(name):
    rng = random.Random(name)
    fast = GreedyTokenizerFast.mock_tokenizer(real.source(name), pad_token="<pad>")
    fast.add_tokens(random_added(rng))
    stock, extras = (
        stock_twin(fast),
        [*EXTRAS, *fast.all_special_tokens[:8], "▁", "e\u0301", "\r\n"],
    )

    def draw_text():
        return rng.choice(real.samples())[: rng.randint(0, 40)] + random_text(rng, 8, extras)

    for _ in range(150):
        assert_same([fast], stock, random_call(rng, draw_text))


def test_common_calls_stay_off_the_backend(small, monkeypatch):
    monkeypatch.setattr("greedy_tokenizer.backend.plan.BackendPlan.build", None)
    options = {
        "truncation": True,
        "max_length": 3,
        "padding": True,
        "return_overflowing_tokens": True,
    }
    assert small(["hello world ab", "ab"], **options).input_ids == [
        [260, 261, 264],
        [262, 3, 3],
        [262, 3, 3],
    ]
    if small.is_fast:
        result = small("ab", "abc", return_offsets_mapping=True)
        assert result.offset_mapping == result[0].offsets == [(0, 2), (0, 3)]


def test_empty_texts_and_batches(small):
    assert small([]).input_ids == []
    assert small([], padding=True, return_tensors="np").input_ids.size == 0
    assert small("").input_ids == []
    assert small(["", ""], padding=True).input_ids == [[], []]
    assert small.batch_decode([]) == []
    assert small.decode([]) == ""


def test_batches_of_pairs_as_tuples(small):
    assert small([("ab", "abc"), ("hello", "")]).input_ids == [[262, 263], [260]]
    assert small([("ab", "abc"), "hello"]).input_ids == [[262, 263], [260]]


def test_unknown_keywords_reach_the_stock_class(small):
    call = {"text": "hello world", "a_keyword_of_the_future": 1}
    assert_same([small], stock_twin(GreedyTokenizerFast.mock_tokenizer(small)), call)


@pytest.mark.parametrize(
    "keep", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_encodings_are_those_of_the_tokenizer_at_the_call(keep):
    tokenizer = GreedyTokenizerFast(vocab=["a", "b", "ab", " "], pad_token="<pad>")
    texts = ["ab a", "b"]
    result = tokenizer(texts, padding=True)
    texts.clear()
    tokenizer.add_tokens(["b a"])
    tokenizer.backend_tokenizer.normalizer = normalizers.Replace("a", "b")
    tokenizer.padding_side = "left"
    result = keep(result)
    assert result.tokens(0) == ["ab", " ", "a"]
    assert result.word_ids(1) == result[1].word_ids == [0, None, None]
    assert result.char_to_token(0, 3) == 2
    assert result.encodings[0].offsets == [(0, 2), (2, 3), (3, 4)]


def test_template_helpers(small):
    small.add_bos_token = small.add_eos_token = True
    assert small.build_inputs_with_special_tokens([7], [8, 9]) == [1, 7, 2, 1, 8, 9, 2]
    assert small.create_token_type_ids_from_sequences([7], [8]) == [0, 0, 0, 1, 1, 1]
    assert small.get_special_tokens_mask([7, 8]) == [1, 0, 0, 1]
    assert small.get_special_tokens_mask([7, 2], already_has_special_tokens=True) == [0, 1]
    assert (small.num_special_tokens_to_add(), small.num_special_tokens_to_add(True)) == (2, 4)


CHAT = (
    "{% for m in messages %}<s>{{ m.role }}\n{% if m.role == 'assistant' %}{% generation %}"
    "{{ m.content }}</s>{% endgeneration %}{% else %}{{ m.content }}</s>{% endif %}{% endfor %}"
)
MESSAGES = [{"role": "user", "content": "ab</s>好"}, {"role": "assistant", "content": "hello 🦩"}]


@pytest.mark.parametrize("options", [{}, {"padding": True, "return_tensors": "np"}])
def test_assistant_masks(small, options):
    small.chat_template = CHAT
    stock = stock_twin(GreedyTokenizerFast.mock_tokenizer(small))
    options = options | {
        "chat_template": CHAT,
        "return_dict": True,
        "return_assistant_tokens_mask": True,
    }
    result, expected = (
        t.apply_chat_template([MESSAGES, MESSAGES[1:]], **options) for t in (small, stock)
    )
    assert {k: plain(v) for k, v in result.items()} == {k: plain(v) for k, v in expected.items()}
    assert result.encodings[1].offsets == expected.encodings[1].offsets
    assert result.tokens(1) == expected.tokens(1)
    answer = np.array(result["input_ids"][0])[np.array(result["assistant_masks"][0], bool)]
    assert small.decode(answer) == "hello 🦩</s>"


def test_sanitize_control_tokens(small):
    small.chat_template = CHAT
    ids = small.apply_chat_template(MESSAGES, sanitize_control_tokens=True, return_dict=False)
    # Versions without the option pass it to the template, which ignores it.
    assert ids.count(small.eos_token_id) == (2 if hasattr(small, "sanitize_control_tokens") else 3)
    assert small.decode(ids) == small.apply_chat_template(MESSAGES, tokenize=False)


def test_the_stock_signatures(small):
    stock = stock_twin(GreedyTokenizerFast.mock_tokenizer(small))
    text, cut = "hello world ab", (True, False, True, 2)
    assert small.encode(text, None, *cut) == stock.encode(text, None, *cut) == [260, 261]
    every = text, None, None, None, True, "max_length", True, 6, 0, False, None, "left", None, True
    assert small(*every) == stock(*every)
    assert small.encode_plus(text, None, *cut) == small(text, truncation=True, max_length=2)
    assert small.batch_encode_plus([text], *cut).input_ids == [[260, 261]]
    assert inspect.signature(small.__call__) == inspect.signature(stock.__call__)
    with pytest.raises(TypeError, match="multiple values for argument 'padding'"):
        small.encode(text, None, True, False, padding=True)
    with pytest.raises(TypeError, match="too many"):
        small.encode(text, *[None] * 20)
