import pickle
import warnings
from itertools import product

import pytest
import real
from chat_shapes import SHAPES
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models
from transformers import AutoTokenizer

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.sources.chat_samples import chat_samples

pytestmark = pytest.mark.filterwarnings("error:The chat template")

SMOLLM2 = real.HUB["smollm2"]
CHAT = [
    {"role": "user", "content": "Name three dogs."},
    {"role": "assistant", "content": "What for?"},
    {"role": "user", "content": "For fun"},
]


def retired(mock):
    return sorted(mock.convert_ids_to_tokens(list(mock.engine.definition.retired)))


def chat_ids(tokenizer, chat=CHAT, **options):
    return tokenizer.apply_chat_template(
        chat, add_generation_prompt=True, return_dict=False, **options
    )


def each_message(text):
    return "{% for m in messages %}" + text + "{% endfor %}"


def unigram(*tokens):
    """A source that prefers the earlier tokens."""
    scores = [(token, -(2.0**n)) for n, token in enumerate(["I", *tokens])]
    source = Tokenizer(models.Unigram([*scores, ("<unk>", 0)], len(scores)))
    source.add_special_tokens(["<unk>"])
    source.decoder = decoders.Fuse()
    return source


def test_a_chat_models_header_keeps_its_ids(cls, tmp_path):
    source, mock = real.source("smollm2"), cls.from_other_pretrained(SMOLLM2)
    chat = [{"role": "system", "content": "Be good."}, *CHAT]
    assert retired(mock) == ["assis"]
    assert chat_ids(mock, chat) == chat_ids(source, chat)
    assert mock.get_vocab() == source.get_vocab()
    assert mock.decode([source.convert_tokens_to_ids("assis")]) == "assis"

    mock.save_pretrained(tmp_path)
    stock = AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False)
    for copy in stock, cls.from_pretrained(tmp_path), pickle.loads(pickle.dumps(mock)):
        assert chat_ids(copy, chat) == chat_ids(source, chat)
    assert retired(cls.mock_tokenizer(stock)) == ["assis"]
    with pytest.raises(ValueError, match="mock the tokenizer that it was made from"):
        cls.mock_tokenizer(mock, retire_tokens=False)


def test_plain_matching_stays_plain(tmp_path):
    plain = GreedyTokenizerFast.mock_tokenizer(real.source("smollm2"), retire_tokens=False)
    plain.save_pretrained(tmp_path)
    for copy in plain, type(plain).from_pretrained(tmp_path), type(plain).mock_tokenizer(plain):
        assert copy.tokenize("assistant") == ["assis", "tan", "t"]


@pytest.mark.parametrize(
    ("name", "shape"),
    [*product(["gpt2", "smollm2", "mistral"], SHAPES), ("t5", "chatml"), ("xlm-r", "mistral")],
)
def test_public_shapes(name, shape):
    template, special = SHAPES[shape]
    source = real.source(name)
    # GPT-2's pattern keeps `\n\n` whole at the end of a text only. No set of tokens does that.
    in_words = shape == "llama3" and name in ("gpt2", "smollm2")
    mock = GreedyTokenizerFast.mock_tokenizer(
        source,
        keep_word_boundaries=in_words,
        chat_template=template,
        additional_special_tokens=special,
    )
    if set(special) - set(source.get_added_vocab()):
        source = Tokenizer.from_str(source.backend_tokenizer.to_str())
        source.add_special_tokens(special)
    else:
        source = source.backend_tokenizer
    text = mock.apply_chat_template(CHAT, add_generation_prompt=True, tokenize=False)
    assert chat_ids(mock) == source.encode(text, add_special_tokens=False).ids


def test_what_retiring_cannot_mend_is_said():
    template, special = SHAPES["llama3"]
    with pytest.warns(UserWarning, match="does not get the source's ids at 'Ċ'"):
        mock = GreedyTokenizerFast.mock_tokenizer(
            real.source("gpt2"), chat_template=template, additional_special_tokens=special
        )
    assert retired(mock) == ["assi", "assis"]


def test_a_token_that_text_needs_is_never_retired(cls):
    template = each_message("abc{{ m.content }}")
    mock = cls.mock_tokenizer(unigram("a", "bc", "ab", "b", "c"), chat_template=template)
    assert retired(mock) == ["ab"]
    with pytest.warns(UserWarning, match="does not get the source's ids"):
        mock = cls.mock_tokenizer(unigram("a", "bc", "ab", "c"), chat_template=template)
    assert mock.tokenize("ab") == ["ab"]


@given(st.lists(st.text("abc", min_size=2, max_size=4), max_size=8, unique=True), st.text("abc"))
def test_the_fewest_tokens_are_retired(tokens, header):
    source = unigram("a", "b", "c", *tokens)
    source.model = models.Unigram([(t, -1.0 - n / 97) for n, t in enumerate([*"Iabc", *tokens])])
    wanted, at, longer = source.encode(header).tokens, 0, set()
    for token in wanted:
        longer |= {t for t in tokens if header.startswith(t, at) and len(t) > len(token)}
        at += len(token)
    with warnings.catch_warnings(record=True, action="always") as said:
        mock = GreedyTokenizerFast.mock_tokenizer(source, chat_template=header + "I")
    assert (mock.tokenize(header) == wanted) == (not said) == longer.isdisjoint(wanted)
    assert set(retired(mock)) == longer or said


def test_named_templates_and_the_roles_that_they_name(cls):
    templates = {
        "default": each_message("{% if m.role == 'judge' %}abc{% endif %}{{ m.content }}"),
        "tool_use": "{% for tool in tools %}{% endfor %}" + each_message("cab{{ m.content }}"),
    }
    source = unigram("a", "c", "bc", "ab", "b", "ca")
    with pytest.warns(UserWarning):  # one wants `ab`, and the other not
        assert "ca" in retired(cls.mock_tokenizer(source, chat_template=templates))
    templates["tool_use"] = templates["tool_use"].replace("cab", "ca")
    assert retired(cls.mock_tokenizer(source, chat_template=templates)) == ["ab", "ca"]


def test_a_default_system_prompt_and_the_date_are_content():
    default = "{% if messages[0].role != 'system' %}Use callbacks. {% endif %}"
    date = "{{ strftime_now('callbacks') }} "
    samples = chat_samples(default + date + each_message("{{ m.role }}: {{ m.content }} "), {})
    assert "1 system: I user: I assistant: I tool: I " in samples
    assert not any("callbacks" in sample for sample in samples)


def test_vocabulary_files(tmp_path):
    template = each_message("Oh, callbacks: {{ m.content }}\n")
    real.source("gpt2").backend_tokenizer.save(str(tmp_path / "tokenizer.json"))
    mock = GreedyTokenizerFast.from_vocab_file(tmp_path / "tokenizer.json", chat_template=template)
    assert retired(mock) == ["Ġcallback"]
    template = each_message("<s>{{ m.role }}: Narrator {{ m.content }}\n")
    mock = GreedyTokenizerFast.from_vocab_file(real.MISTRAL, chat_template=template)
    text = "user: Narrator"
    assert retired(mock)
    assert mock.encode(text) == real.source("mistral").encode(text, add_special_tokens=False)


@pytest.mark.parametrize("template", ["{% if %}", "{{ messages.pop() }}", "{{ 'I' * 40000 }}"])
def test_a_template_that_fails_does_not_stop_mocking(template):
    with pytest.warns(UserWarning, match="may not get the source's ids"):
        mock = GreedyTokenizerFast.mock_tokenizer(unigram("a", "aa"), chat_template=template)
    assert mock.chat_template == template


@pytest.mark.parametrize(
    ("name", "differs"),
    {"gpt2": True, "clip": True, "bert": False, "wordlevel": False, "byt5": False}.items(),
)
def test_ids_are_said_to_differ_only_where_they_do(name, differs):
    source = real.source(name)
    mock = GreedyTokenizerFast.mock_tokenizer(source)
    texts = real.samples()[:12]
    assert mock.ids_differ_from_source == differs
    assert (mock(texts).input_ids != source(texts).input_ids) == differs
    assert not type(mock).mock_tokenizer(mock).ids_differ_from_source


def test_options_can_make_ids_differ(gpt2):
    assert type(gpt2).mock_tokenizer(gpt2, add_prefix_space=True).ids_differ_from_source


@pytest.mark.consumers
def test_the_real_model_answers():
    from transformers import pipeline

    mock = GreedyTokenizerFast.from_other_pretrained(SMOLLM2)
    generate = pipeline("text-generation", SMOLLM2, tokenizer=mock, dtype="float32")
    chat = [{"role": "user", "content": "Name three fruits."}]
    (answer,) = generate(chat, max_new_tokens=4, do_sample=False)
    assert len(answer["generated_text"][-1]["content"]) > 4
