"""A tokenizer that always takes the longest token that matches.

With the package greedy-tokenizer installed, loading gives its own, much faster class. Otherwise it
gives the subclass of the stock class below, which raises wherever it would differ from that one.
"""

import json
import re
from contextlib import suppress
from itertools import groupby
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer, normalizers
from transformers import PreTrainedTokenizerFast as Stock
from transformers.dynamic_module_utils import init_hf_modules

try:  # This fails for an early release, another module of this name, or a broken install.
    import greedy_tokenizer as package
    from greedy_tokenizer import GreedyTokenizer as _  # noqa: F401
    from greedy_tokenizer import NewerFormatError
except Exception:
    package = None  # type: ignore[assignment]

# Read now, as transformers may overwrite its cached copy of this file later.
FILE, CODE = Path(__file__).name, Path(__file__).read_text("utf-8")
ENCODE = "_batch_encode_plus" if hasattr(Stock, "_batch_encode_plus") else "_encode_plus"
NOTE = "{# The text of a role that is saved under another name #}"
SETTINGS = """model_max_length padding_side truncation_side model_input_names split_special_tokens
    clean_up_tokenization_spaces chat_control_tokens sanitize_control_tokens response_template"""
REFUSED = """mock_tokenizer from_other_pretrained from_vocab_file train_new_from_iterator
    push_to_hub build_inputs_with_special_tokens create_token_type_ids_from_sequences
    encode_prefix"""


def refuse(what: str) -> Any:
    raise NotImplementedError(f"{what} needs the package greedy-tokenizer. Install it, and reload.")


class Row:
    """An `Encoding` with the package's token names. It refuses the attributes that are `wrong`."""

    def __init__(self, row: Any, names: list[str], wrong: set[str]) -> None:
        self.row, self.wrong, self.tokens = row, wrong, [names[i] for i in row.ids]
        self.overflowing = [Row(other, names, wrong) for other in row.overflowing]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # pickle asks for such names before `row` is there
            raise AttributeError(name)
        return refuse(name) if any(part in name for part in self.wrong) else getattr(self.row, name)

    def __len__(self) -> int:
        return len(self.tokens)


class Call(tuple):
    def __reduce__(self) -> Any:  # so that it unpickles as the result of the call
        return self[0], self[1:]


class GreedyTokenizerFast(Stock):
    _facts: Any = None  # what the package has noted for this class, once the stock load is done
    vocab_size = property(lambda self: self.init_kwargs["greedy_tokenizer"]["vocab_size"])

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(cls) if "greedy_tokenizer" in kwargs else refuse("A new vocabulary")

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        if package and cls.__module__ == __name__:
            with suppress(NewerFormatError):  # the package is too old for this folder
                return getattr(package, cls.__name__).from_pretrained(*args, **kwargs)
        return super().from_pretrained(*args, **kwargs | {"fix_mistral_regex": False})

    @classmethod
    def _from_pretrained(cls, paths: Any, *args: Any, **kwargs: Any) -> Any:
        config = json.loads(Path(paths["tokenizer_config_file"]).read_bytes())
        facts, texts = map(config["greedy_tokenizer"].get, ["without_package", "ordinary_tokens"])
        names = [*cls.SPECIAL_TOKENS_ATTRIBUTES, *facts["fixed"]]
        given = {name: kwargs.pop(name) for name in names if name in kwargs}
        others = [name for name in kwargs if re.search("(?<!auth)_token$|^(add|ext).*tokens", name)]
        if others or "loading" in facts["refused"]:
            refuse("Loading with these special tokens")
        self = super()._from_pretrained(paths, *args, **kwargs)
        for role, name in self.special_tokens_map.items():
            if str(name) in texts:  # an ordinary token, saved under a name that no text has
                setattr(self, role, texts[name])
        self._edit_templates(lambda template: re.sub(rf"\A({NOTE}.*\n)+", "", template))
        vars(self).update({start + k: v for k, v in facts["fixed"].items() for start in ("", "_")})
        self._config, self._saved_as, self._facts = config, {texts[n]: n for n in texts}, facts
        self._read_vocabulary()
        for name, value in given.items():
            setattr(self, name, value)
            if name not in facts["fixed"] and value and str(value) not in self._ids:
                self.add_tokens(value, special_tokens=True)
        return self

    def _edit_templates(self, edit: Any) -> None:
        old: Any = self.chat_template
        named = {name: edit(old[name]) for name in old} if type(old) is dict else None
        self.chat_template: Any = named or (old and edit(old))

    def _read_vocabulary(self) -> None:
        backend, facts = self._tokenizer, self._facts
        self._added = backend.get_added_tokens_decoder()
        vocab = backend.get_vocab()
        self._pieces = sorted(vocab, key=vocab.get)
        self._names = list(self._pieces)
        # The model needs one distinct name for each id, so it has marks in some. Take them out.
        for i, name in enumerate(self._pieces[: backend.get_vocab_size(with_added_tokens=False)]):
            name = name.replace(facts["space"], " ").removeprefix("\ufdd3").partition("\ufdd0")[0]
            name = name[1:] + facts["suffix"] if name.startswith("\ufdd2") else name
            self._names[i] = facts["names"].get(str(i), name)
        for i, token in self._added.items():  # each decodes to the text that it cuts out
            if token.normalized and not token.special and backend.normalizer:
                self._pieces[i] = backend.normalizer.normalize_str(token.content)
        roles = {text: backend.token_to_id(name) for text, name in self._saved_as.items()}
        self._ids = self.get_vocab() | roles

    def get_vocab(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self._names) if name}

    def _convert_token_to_id_with_added_voc(self, token: str) -> Any:
        find = self._ids.get if self._facts else self._tokenizer.token_to_id
        return find(str(self.unk_token)) if find(token) is None else find(token)

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        if isinstance(ids := ids.tolist() if hasattr(ids, "tolist") else ids, int):
            return self._names[ids] if self._tokenizer.id_to_token(ids) else None
        skipped = {i for i, t in self._added.items() if t.special} if skip_special_tokens else ()
        return [self.convert_ids_to_tokens(i) for i in map(int, ids) if i not in skipped]

    def convert_tokens_to_string(self, tokens: Any) -> str:
        pieces = [self._pieces[self._ids[t]] if t in self._ids else t for t in tokens if t]
        mended, decoder = list[str](), self._tokenizer.decoder
        # The stock decoder loses a whole run of byte tokens if one is invalid, so we read them.
        for is_byte, run in groupby(pieces, lambda p: bool(re.match(self._facts["byte"], p))):
            data = bytes(int(piece[3:5], 16) for piece in run) if is_byte else None
            mended += [data.decode(errors="replace")] if data else run  # noqa: B031
        return decoder.decode(mended) if decoder and mended else " ".join(mended)

    def _decode(self, token_ids: Any, skip_special_tokens: bool = False, **kw: Any) -> str:
        tokens = self.convert_ids_to_tokens(np.ravel(token_ids), skip_special_tokens)
        text, asked = self.convert_tokens_to_string(tokens), kw.get("clean_up_tokenization_spaces")
        if self.clean_up_tokenization_spaces if asked is None else asked:
            for spaced in " .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're":
                text = text.replace(spaced, spaced.strip())
        return text

    def _encode_and_check(self, *args: Any, **options: Any) -> Any:
        result = getattr(Stock, ENCODE)(self, *args, **options)
        wrong = {*self._facts["refused"]} - {"word" if options.get("is_split_into_words") else ""}
        if "offset" in wrong and options.get("return_offsets_mapping"):
            refuse("return_offsets_mapping")
        if "split_special_tokens" in wrong and self._tokenizer.encode_special_tokens:
            refuse("split_special_tokens")
        result._encodings = [Row(row, self._names, wrong) for row in result.encodings or ()] or None
        return result

    def encode_arrays(self, texts: Any, add_special_tokens: bool = True, **options: Any) -> Any:
        """The ids of all texts in one array: text `i` is `ids[starts[i]:starts[i + 1]]`."""
        texts = texts.to_pylist() if hasattr(texts, "to_pylist") else texts
        texts = refuse("A text outside a list") if isinstance(texts, str) else list(texts)
        rows = texts and self(texts, add_special_tokens=add_special_tokens, **options).input_ids
        return np.array([i for row in rows for i in row], np.int32), np.cumsum([0, *map(len, rows)])

    def _switch_to_input_mode(self, side: int = 0) -> None:
        if templates := self._facts["templates"]:  # a translation's labels have their own
            self._tokenizer.post_processor = Tokenizer.from_str(templates[side]).post_processor

    def _switch_to_target_mode(self) -> None:
        self._switch_to_input_mode(side=1)

    def _check_addable(self, token: Any, special: bool) -> None:
        """It must be added already, or be new text that the stock class takes for no spelling."""
        added = [old.content for old in self._added.values() if old.special == special]
        text, backend, facts = str(token), self._tokenizer, self._facts
        spellings = text, text.replace(" ", "▁"), normalizers.ByteLevel().normalize_str(text)
        is_known = any(s in self._ids or backend.token_to_id(s) is not None for s in spellings)
        is_taken = (is_known or re.fullmatch(facts["misread"], text)) and text not in added
        has_flags = re.search("(strip|word)=True.*normalized=True", repr(token))
        if is_taken or has_flags or text in self._saved_as or "adding" in facts["refused"]:
            refuse(f"Adding {text!r}, or giving it a role,")

    def _add_tokens(self, new_tokens: Any, special_tokens: bool = False) -> int:
        for token in new_tokens if self._facts else ():
            self._check_addable(token, special_tokens or getattr(token, "special", False))
        before = len(self)
        super()._add_tokens(new_tokens, special_tokens)
        if self._facts:
            self._read_vocabulary()
        return len(self) - before

    def __setattr__(self, name: str, value: Any) -> Any:
        if self._facts and name.endswith("_token_id") and value is not None:
            texts = [text for text in self._saved_as if self._ids[text] == value]
            name, value = name.removesuffix("_id"), [*texts, self._names[value]][0]
        if self._facts and name in self._facts["fixed"]:
            is_same = str(value) == str(self._facts["fixed"][name])
            return None if is_same else refuse(f"Changing {name}")
        if self._facts and value and name in self.SPECIAL_TOKENS_ATTRIBUTES and name[-1] != "s":
            special = [token.content for token in self._added.values() if token.special]
            if type(value) is not str or value not in [*special, *self._saved_as]:
                self._check_addable(value, special=True)
        super().__setattr__(name, value)

    def save_pretrained(self, save_directory: Any, **options: Any) -> tuple[str, ...]:
        folder, twin, templates = Path(save_directory), self.__copy__(), self.chat_template
        kept = templates if type(templates) is dict else ["default"] * bool(templates)
        found = [*folder.glob("chat_template.jinja"), *folder.glob("additional_chat_*/*.jinja")]
        if any(path.stem.replace("chat_template", "default") not in kept for path in found):
            refuse("Replacing another tokenizer's chat template")
        if options.get("push_to_hub") or options.get("filename_prefix"):
            refuse("push_to_hub= or filename_prefix=")
        config = self._config | {n: getattr(self, n) for n in SETTINGS.split() if hasattr(self, n)}
        if type(self.extra_special_tokens) is list:  # as transformers 5 calls them
            config["additional_special_tokens"] = self.extra_special_tokens
        for role in self.SPECIAL_TOKENS_ATTRIBUTES:
            text = getattr(self, role)
            config[role] = self._saved_as.get(str(text), text)
            if config[role] != text:  # a template must still write the text
                line = f"{NOTE}{{% set {role} = {json.dumps(text, ensure_ascii=False)} %}}\n"
                twin._edit_templates(lambda old, line=line, role=role: line * (role in old) + old)
        config["added_tokens_decoder"] = {}  # tokenizer.json has them, with any new ones
        folder.mkdir(parents=True, exist_ok=True)
        config, written = twin.save_chat_templates(str(folder), config, None, True)
        document = json.loads(self._tokenizer.to_str()) | {"truncation": None, "padding": None}
        files = {"tokenizer.json": document, "tokenizer_config.json": config, FILE: CODE}
        for name, content in files.items():
            (folder / name).write_bytes((CODE if name == FILE else json.dumps(content)).encode())
        return (*written, *(str(folder / name) for name in files))

    def __copy__(self) -> Any:
        (twin := object.__new__(type(self))).__dict__.update(vars(self))
        return twin

    def __reduce__(self) -> Any:  # another process finds this file only after `init_hf_modules`
        steps = Call([init_hf_modules]), Call([object.__new__, type(self)])
        return getitem, (steps, 1), vars(self)


class GreedyTokenizer(GreedyTokenizerFast):
    """Without the package, the slow class is the fast one."""


setattr(GreedyTokenizerFast, ENCODE, GreedyTokenizerFast._encode_and_check)
for method in REFUSED.split():
    setattr(GreedyTokenizerFast, method, lambda *_, name=method, **__: refuse(name))
