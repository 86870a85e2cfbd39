"""Real texts and real tokenizers, from installed packages and the Hub."""

import gettext
import shutil
import sysconfig
import tempfile
from functools import cache
from importlib.resources import files
from pathlib import Path
from pydoc_data.topics import topics

import tokenizers
import transformers
from tokenizers import Regex, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

GPT2 = "openai-community/gpt2"
WORLD = Path(str(files("rwkv") / "rwkv_vocab_v20230424.txt"))
MISTRAL = Path(str(files("mistral_common") / "data" / "tokenizer.model.v1"))
TEKKEN = MISTRAL.with_name("tekken_240718.json")
IS_V4 = transformers.__version__.startswith("4.")

HUB = {
    "gpt2": GPT2,
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "roberta": "FacebookAI/roberta-base",
    "whisper": "openai/whisper-tiny",
    "t5": "google-t5/t5-small",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "bert": "google-bert/bert-base-uncased",
    "mbert": "google-bert/bert-base-multilingual-cased",
    "wav2vec2": "facebook/wav2vec2-base-960h",
}
LANGUAGES = "zh_Hans", "ru", "ar", "hi", "ja", "ko", "th", "vi", "de"


@cache
def text(kind):
    if kind == "prose":
        return "\n".join(topics.values())[:150_000]
    if kind == "code":
        library = Path(sysconfig.get_path("stdlib"))
        return "".join((library / name).read_text("utf-8") for name in ("argparse.py", "shutil.py"))
    messages = []
    for path in sorted(Path(str(files("django"))).glob(f"**/{kind}/LC_MESSAGES/django.mo")):
        with path.open("rb") as file:
            messages += list(gettext.GNUTranslations(file)._catalog.values())[1:]
    assert messages
    return "\n".join(messages)


@cache
def samples(per_kind=6, size=700):
    wholes = [text(kind) for kind in ("prose", "code", *LANGUAGES)]
    starts = [(w, len(w) * n // per_kind) for w in wholes for n in range(per_kind)]
    return [whole[start : start + size] for whole, start in starts]


@cache
def source(name):
    if name in HUB:
        return AutoTokenizer.from_pretrained(HUB[name])
    if name == "t5-file":  # transformers 5.0 drops the file's normalizer when it loads T5's class
        backend = tokenizers.Tokenizer.from_pretrained(HUB["t5"])
        return PreTrainedTokenizerFast(tokenizer_object=backend)
    if name == "byt5":
        return transformers.ByT5Tokenizer()
    if name == "tekken":
        return getattr(transformers, "MistralCommon" + ("Tokenizer" if IS_V4 else "Backend"))(
            TEKKEN
        )
    if name == "mistral":
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(MISTRAL, Path(folder, "tokenizer.model"))
            kind = transformers.LlamaTokenizerFast if IS_V4 else transformers.LlamaTokenizer
            return kind.from_pretrained(folder, legacy=False, add_bos_token=True)
    return PreTrainedTokenizerFast(tokenizer_object=_trained(name), unk_token="<unk>")


def _trained(name):
    options = {"vocab_size": 4000, "special_tokens": ["<unk>"], "show_progress": False}
    if name == "wordlevel":
        backend = tokenizers.Tokenizer(models.WordLevel(unk_token="<unk>"))
        backend.pre_tokenizer = pre_tokenizers.Whitespace()
        backend.train_from_iterator(samples(), trainers.WordLevelTrainer(**options))
        return backend
    backend = tokenizers.Tokenizer(models.BPE(unk_token="<unk>", end_of_word_suffix="</w>"))
    backend.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
    if name == "clip":
        words = Regex(r"'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+")
        backend.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(words, "removed", invert=True),
                pre_tokenizers.ByteLevel(add_prefix_space=False),
            ]
        )
        backend.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Replace("</w>", " ")])
    else:
        assert name == "suffix"
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        backend.decoder = decoders.BPEDecoder("</w>")
        options["vocab_size"] = 6000
    backend.train_from_iterator(
        samples(), trainers.BpeTrainer(end_of_word_suffix="</w>", **options)
    )
    return backend
