"""Builds transformers' own tokenizer classes on small vocabularies."""

import io
import json
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import real
import sentencepiece
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerBase

LINES = [*real.text("prose")[:30_000].splitlines(), *["한국어 Việt ガ Café, Hello world!"] * 30]
PHRASE = "the value of it"
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "<|endoftext|>", "<|startoftext|>"]
BERT_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
_FOLDERS = tempfile.TemporaryDirectory()  # some classes read their files again later
NLLB_LANGUAGES = ["eng_Latn", "fra_Latn", "deu_Latn", "ron_Latn"]
CONTROL = "<pad>", *BERT_SPECIAL, *NLLB_LANGUAGES
KEYWORDS = {
    "MarkupLM": {"tags_dict": {"html": 0}},
    "FSMT": {"langs": ["en", "de"]},
    "PLBart": {"language_codes": "base", "src_lang": "java", "tgt_lang": "python"},
    "M2M100": {"src_lang": "en", "tgt_lang": "fr"},
    "MBart": {"src_lang": "en_XX", "tgt_lang": "ro_RO"},
    "MBart50": {"src_lang": "en_XX", "tgt_lang": "ro_RO"},
    "Nllb": {
        "src_lang": "eng_Latn",
        "tgt_lang": "fra_Latn",
        "additional_special_tokens": NLLB_LANGUAGES,
    },
    "Vits": {"phonemize": False},
    "Wav2Vec2PhonemeCTC": {"do_phonemize": False},
}


@cache
def sentencepiece_model(**options):
    file = io.BytesIO()
    options = {"vocab_size": 400 + 256 * options.get("byte_fallback", 0)} | options
    options = {key: list(v) if type(v) is tuple else v for key, v in options.items()}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES), model_writer=file, minloglevel=2, num_threads=1, **options
    )
    return file.getvalue()


def written(model):
    path = Path(tempfile.mkdtemp(dir=_FOLDERS.name), "tokenizer.model")
    path.write_bytes(model)
    return path


def fast_class(name):
    """transformers 4 has two classes for most models."""
    fast = real.IS_V4 and getattr(transformers, f"{name}TokenizerFast", None)
    return fast or getattr(transformers, f"{name}Tokenizer")


def _pieces(model):
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    return [processor.id_to_piece(i) for i in range(len(processor))]


def _numbered(tokens):
    return json.dumps({token: i for i, token in enumerate(dict.fromkeys(tokens))})


def _bpe_files(splitter, decoder, **options):
    affix = {key: value for key, value in options.items() if key == "end_of_word_suffix"}
    backend = Tokenizer(models.BPE(**affix))
    backend.pre_tokenizer, backend.decoder = splitter, decoder
    trainer = trainers.BpeTrainer(
        vocab_size=500, special_tokens=SPECIAL, show_progress=False, **options
    )
    backend.train_from_iterator(LINES, trainer)
    model = json.loads(backend.to_str())["model"]
    merges = "".join(f"{left} {right}\n" for left, right in model["merges"])
    return {
        "vocab.json": json.dumps(model["vocab"]),
        "merges.txt": "#version: 0.2\n" + merges,
        "tokenizer.json": backend.to_str(),
    }


@cache
def _file_sets():
    """The files of each common kind of vocabulary, by how their names end."""
    unigram, bpe = (
        sentencepiece_model(model_type=kind, control_symbols=CONTROL) for kind in ("unigram", "bpe")
    )
    pieces = _pieces(unigram)[3 + len(CONTROL) :]
    words = [p[1:] if p[0] == "▁" else "##" + p for p in pieces if p != "▁"]
    letters = [p for p in pieces if len(p) == 1 and p != "▁"]
    byte_level = pre_tokenizers.ByteLevel(add_prefix_space=False)
    others = {
        "entity_vocab.json": _numbered(["[PAD]", "[UNK]", "[MASK]", "[MASK2]"]),
        "word_shape.json": _numbered(BERT_SPECIAL),
        "word_pronunciation.json": _numbered(BERT_SPECIAL),
        "emoji.json": json.dumps({"emoji": {}, "emoji_inv": {}}),
        "byte_maps.json": json.dumps({"decompose_map": {}, "merge_map": {"74 68": "80"}}),
    }
    counts = "".join(f"{piece} 1\n" for piece in pieces)
    sets = [
        _bpe_files(byte_level, decoders.ByteLevel(), initial_alphabet=byte_level.alphabet()),
        _bpe_files(pre_tokenizers.Whitespace(), decoders.BPEDecoder(), end_of_word_suffix="</w>"),
        _bpe_files(pre_tokenizers.Metaspace(), decoders.Metaspace()),
        {"vocab.json": _numbered([*SPECIAL[:4], "|", *letters])},
    ]
    for model in unigram, bpe:
        vocab = _numbered([*SPECIAL[:4], *_pieces(model)])
        sets.append({".model": model, ".spm": model, "vocab.json": vocab, "dict.txt": counts})
    scored = [(token, 0.0) for token in SPECIAL + BERT_SPECIAL] + [
        (piece, -1.0) for piece in pieces
    ]
    backend = Tokenizer(models.Unigram(scored, unk_id=3))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    sets.append({"tokenizer.json": backend.to_str()})
    listed = "\n".join(dict.fromkeys([*BERT_SPECIAL, *SPECIAL, *letters, *words])) + "\n"
    sets.append({"vocab.txt": listed, ".tokenizer": listed})
    sets.append({"vocab.txt": counts, "bpe.codes": "t h 1\n"})
    return [files | others for files in sorted(sets, key=lambda files: ".model" not in files)]


def build(kind, files, **keywords):
    """`files` has the contents for the endings of the names that the class looks for."""
    names = {"tokenizer.json", *kind.vocab_files_names.values()}
    chosen = {name: files[end] for name in names for end in files if name.endswith(end)}
    keywords = KEYWORDS.get(kind.__name__.partition("Tokenizer")[0], {}) | keywords
    if not kind.vocab_files_names:
        return kind(**keywords)
    if not chosen:
        raise FileNotFoundError(names)
    if len(chosen.keys() - {"tokenizer.json"}) > 1 or any(n.endswith(".model") for n in chosen):
        chosen.pop("tokenizer.json", None)  # let the class make its own pipeline
    folder = tempfile.mkdtemp(dir=_FOLDERS.name)
    for name, content in chosen.items():
        Path(folder, name).write_bytes(content.encode() if type(content) is str else content)
    return kind.from_pretrained(folder, **keywords)


@cache
def fitting(kind):
    """On the first vocabulary that it gives a text back with, or else on any. None if on none."""
    built = []
    for files in _file_sets():
        with suppress(Exception):  # these files are not of its kind
            built.append(tokenizer := build(kind, files))
            ids = tokenizer.convert_tokens_to_ids(tokenizer.tokenize(PHRASE))
            if tokenizer.decode(ids).strip() == PHRASE:
                return tokenizer
    return built[0] if built else None


def shipped_classes():
    kinds = []
    for path in sorted(Path(transformers.__file__).parent.glob("models/*/tokenization_*.py")):
        with suppress(ImportError, NameError):  # it needs a package of its own
            module = import_module(f"transformers.models.{path.parent.name}.{path.stem}")
            kinds += [
                kind
                for kind in vars(module).values()
                if isinstance(kind, type) and issubclass(kind, PreTrainedTokenizerBase)
                if kind.__module__ == module.__name__
            ]
    return list(dict.fromkeys(kinds))
