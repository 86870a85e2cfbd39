"""Every tokenizer class of transformers is mocked faithfully, or refused with the part named."""

import re
from functools import cache

import pytest
from small_sources import fast_class, fitting, shipped_classes

from greedy_tokenizer import GreedyTokenizerFast

# None of these is among the texts that mocking itself tries.
TEXTS = "the value of an object", "If  it's (not) True,\nreturn x_1 = 20!", "naïve ǂ € \x04 글 ok"
PARTS = (
    "splits text in Python|rewrites text|calls also take|template|decoding|surrogate|added token"
)
COMMON = "Bert CLIP DebertaV2 Gemma GPT2 Llama MBart MBart50 Nllb Qwen2 Roberta T5 Whisper"
COMMON += " ByT5 M2M100 Marian PLBart Wav2Vec2CTC"

pytestmark = pytest.mark.filterwarnings("ignore")


def around(tokenizer, *texts, keys=("text", "text_pair")):
    """Each special token that a call adds, with its type id, and None in each text's place."""
    output = tokenizer(**dict(zip(keys, texts, strict=False)), return_token_type_ids=True)
    ids, types = output["input_ids"], output["token_type_ids"]
    # Some classes of transformers 4 give the wrong number of type ids.
    row = list(zip(ids, types if len(types) == len(ids) else [0] * len(ids), strict=True))
    for text in texts:
        own = tokenizer(**{keys[0]: text}, add_special_tokens=False)["input_ids"]
        at = next(at for at in range(len(ids)) if [i for i, _ in row[at : at + len(own)]] == own)
        row[at : at + len(own)] = [(None, row[at][1])]
    return row


def assert_faithful(mock, source):
    for keys in ("text", "text_pair"), ("text_target", "text_pair_target"):
        for texts in ["value"], ["value", "of it"]:
            assert around(mock, *texts, keys=keys) == around(source, *texts, keys=keys)
    unknown = {source.unk_token_id, mock.unk_token_id}
    for text in TEXTS:
        theirs, ours = (t.encode(text, add_special_tokens=False) for t in (source, mock))
        if unknown.isdisjoint(theirs):
            assert unknown.isdisjoint(ours)
            assert mock.decode(ours) == mock.decode(theirs) == source.decode(theirs)
            whole = source.encode(text)
            decoded = [t.decode(whole, skip_special_tokens=True) for t in (mock, source)]
            assert decoded[0] == decoded[1]


@cache
def sweep():
    """By class, the source with its mock, and the reason for each refusal."""
    mocked, refused = {}, {}
    for kind in shipped_classes():
        if (source := fitting(kind)) is not None:
            try:
                mocked[kind.__name__] = source, GreedyTokenizerFast.mock_tokenizer(source)
            except ValueError as error:
                refused[kind.__name__] = str(error)
    return mocked, refused


def test_mocks_are_faithful(cls):
    faults = []
    for name, (source, mock) in sweep()[0].items():
        try:
            assert_faithful(cls.mock_tokenizer(mock), source)
        except Exception as error:
            faults.append(f"{name}: {error!r:.300}")
    assert not faults, "\n".join(faults)


def test_refusals_name_the_part():
    pattern = f"cannot mock this tokenizer faithfully: .*({PARTS})"
    assert {name: why for name, why in sweep()[1].items() if not re.match(pattern, why)} == {}
    assert "boxes" in sweep()[1]["LayoutLMv3Tokenizer"]


def test_the_common_classes_are_mocked():
    assert {fast_class(name).__name__ for name in COMMON.split()} <= sweep()[0].keys()
    assert len(sweep()[0]) > 50
