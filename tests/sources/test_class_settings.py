"""Languages, and the other settings that a source has from its own class."""

import copy
import pickle
import runpy
import sys

import pytest
import transformers
from small_sources import build, fast_class, fitting, sentencepiece_model, written

OTHER_LANGUAGES = {
    "MBart": ("fr_XX", "de_DE"),
    "MBart50": ("fr_XX", "de_DE"),
    "Nllb": ("deu_Latn", "ron_Latn"),
    "M2M100": ("de", "ro"),
    "PLBart": ("en_XX", "java"),
}
MARIAN_VOCAB = '{"</s>": 0, "<unk>": 1, "<pad>": 2, ">>fr<<": 3, "▁the": 4, "▁": 5}'

pytestmark = pytest.mark.filterwarnings("ignore")


def source_of(name):
    return fitting(fast_class(name))


def ids(tokenizer):
    output = tokenizer(["", "ǂ"], text_target=["ǂ", ""], padding=True)
    return output["input_ids"], output["labels"], tokenizer.encode("")


@pytest.mark.parametrize("name", OTHER_LANGUAGES)
def test_languages_are_applied_and_saved(cls, name, tmp_path):
    source, (src_lang, tgt_lang) = copy.deepcopy(source_of(name)), OTHER_LANGUAGES[name]
    mock, before = cls.mock_tokenizer(source), ids(source)
    assert ids(mock) == before
    mock.save_pretrained(tmp_path / "before")
    for tokenizer in source, mock:
        tokenizer.src_lang, tokenizer.tgt_lang = src_lang, tgt_lang
    mock.save_pretrained(tmp_path / "after")
    languages = {"src_lang": src_lang, "tgt_lang": tgt_lang}
    for switched in (
        mock,
        pickle.loads(pickle.dumps(mock)),
        cls.mock_tokenizer(mock),
        cls.mock_tokenizer(source_of(name), **languages),
        cls.from_pretrained(tmp_path / "after"),
        cls.from_pretrained(tmp_path / "before", **languages),
    ):
        assert ids(switched) == ids(source) != before
        assert (switched.src_lang, switched.tgt_lang) == (src_lang, tgt_lang)


@pytest.mark.parametrize("name", ["MBart50", "M2M100"])
def test_labels_are_right_without_the_package(cls, name, tmp_path, monkeypatch):
    source = copy.deepcopy(source_of(name))
    source.src_lang, source.tgt_lang = OTHER_LANGUAGES[name]
    cls.mock_tokenizer(source).save_pretrained(tmp_path)
    monkeypatch.setitem(sys.modules, "greedy_tokenizer", None)
    small = runpy.run_path(tmp_path / "tokenization_greedy.py")[
        "GreedyTokenizerFast"
    ].from_pretrained(tmp_path)
    assert (ids(small), small.tgt_lang) == (ids(source), source.tgt_lang)
    with pytest.raises(NotImplementedError, match="Changing tgt_lang needs the package"):
        small.tgt_lang = source.src_lang


def test_a_language_needs_a_token(cls):
    mock = cls.mock_tokenizer(source_of("Nllb"))
    with pytest.raises(ValueError, match="no language 'new_Latn'"):
        mock.src_lang = "new_Latn"
    assert mock.src_lang == "eng_Latn"
    mock.add_tokens(["new_Latn"], special_tokens=True)
    mock.src_lang = "new_Latn"
    assert mock.tokenize("", add_special_tokens=True) == ["new_Latn", "</s>"]


@pytest.mark.parametrize("name", ["MBart50", "M2M100"])
def test_what_the_translation_pipeline_asks_for(cls, name):
    source, (src_lang, tgt_lang) = copy.deepcopy(source_of(name)), OTHER_LANGUAGES[name]
    options = {"return_tensors": None, "src_lang": src_lang, "tgt_lang": tgt_lang}
    ours = cls.mock_tokenizer(source)._build_translation_inputs("the", **options)
    assert dict(ours) == dict(source._build_translation_inputs("the", **options))
    assert not cls.mock_tokenizer(source_of("T5"))._build_translation_inputs


def test_mocking_leaves_a_translation_source_as_it_was(cls):
    source = build(fast_class("MBart50"), {".model": sentencepiece_model()}, tgt_lang=None)
    before = source.backend_tokenizer.to_str()
    cls.mock_tokenizer(source)
    assert (source.backend_tokenizer.to_str(), source.tgt_lang) == (before, None)


def test_marians_language_codes_stay_whole(cls):
    files = {".spm": sentencepiece_model(), "vocab.json": MARIAN_VOCAB}
    source = build(transformers.MarianTokenizer, files)
    assert (
        cls.mock_tokenizer(source).encode(">>fr<< the") == source.encode(">>fr<< the") == [3, 4, 0]
    )


def test_a_target_vocabulary_of_its_own_is_refused(cls, tmp_path):
    (tmp_path / "target.json").write_text(MARIAN_VOCAB.replace("4", "6").replace("5", "4"))
    (tmp_path / "source.json").write_text(MARIAN_VOCAB)
    model = str(written(sentencepiece_model()))
    vocabs = str(tmp_path / "source.json"), str(tmp_path / "target.json")
    with pytest.raises(ValueError, match=r"target text|decoding"):
        cls.mock_tokenizer(
            transformers.MarianTokenizer(model, model, *vocabs, separate_vocabs=True)
        )


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("Bert", "strip_accents", True),
        ("Whisper", "language", "fr"),
        ("Wav2Vec2CTC", "word_delimiter_token", "_"),
        ("Speech2Text", "tgt_lang", "fr"),
    ],
)
def test_other_settings_raise(cls, name, setting, value, tmp_path):
    mock = cls.mock_tokenizer(source_of(name))
    mock.save_pretrained(tmp_path)
    for tokenizer in mock, cls.from_pretrained(tmp_path), cls.mock_tokenizer(mock):
        with pytest.raises(ValueError, match=f"{setting} is a setting of the source's class"):
            setattr(tokenizer, setting, value)
        setattr(tokenizer, setting, getattr(source_of(name), setting, None))
        tokenizer.padding_side, tokenizer.note = "left", "the user's own"
    with pytest.raises(ValueError, match=setting):
        cls.from_pretrained(tmp_path, **{setting: value})
    with pytest.raises(ValueError, match=setting):
        cls.mock_tokenizer(source_of(name), **{setting: value})
