"""The model of the stock backend: a table from each piece of text, by name, to its id."""

from collections.abc import Collection, Container

from ..definition.components import Step, replace_text
from ..definition.definition import Definition
from ..definition.roles import cutting_keeps_ids
from ..definition.spelling import NAME_MARK, byte_token, is_byte_token, to_byte_level
from ..matching.lexicon import lexicon_of
from ..support.lazy import cached_property

# Unicode keeps these characters for programs' own use.
SPARE, IN_WORD, WORD_END, SPACE_MARK = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd4"
_NO_UNKNOWN = SPARE + "no unk_token"  # not a token, so that unknown text is an error


class BackendModel:
    def __init__(self, definition: Definition, stand_ins: Collection[int] = ()) -> None:
        """`stand_ins` are ordinary tokens with a role. `storage.stand_ins` says why they matter."""
        self.definition = definition
        self.stand_ins = sorted(stand_ins)
        self.lexicon = lexicon_of(definition)

    @cached_property
    def _pieces(self) -> dict[int, str]:
        """The name of each token that matching can give: the piece that the model will see."""
        vocabulary, winners = self.definition.vocabulary, self.lexicon.winners
        if vocabulary.spelling == "byte-level":
            pieces = {i: vocabulary.tokens[i] for i in winners.values()}
            # Only a token that was listed as plain text has more bytes than letters.
            pieces |= {i: to_byte_level(b) for b, i in winners.items() if len(b) != len(pieces[i])}
        elif vocabulary.needs_byte_backend:
            pieces = {i: to_byte_level(data) for data, i in winners.items()}
        else:
            pieces = {i: vocabulary.tokens[i] for i in winners.values()}
            for byte in range(256):
                token_id = winners.get(bytes([byte]))
                if token_id is not None and is_byte_token(pieces[token_id]):
                    # The model tries `A` before `<0x41>`, so the higher id has to be called `A`.
                    takes_over = byte < 0x80 and chr(byte) in vocabulary.ids
                    takes_over &= chr(byte) not in self.definition.added_ids
                    pieces[token_id] = chr(byte) if takes_over else byte_token(byte)
        if vocabulary.words.kind == "suffix":
            affix = vocabulary.words.affix
            for token_id, piece in pieces.items():
                if piece.endswith(affix):
                    pieces[token_id] = WORD_END + piece.removesuffix(affix)
        return pieces

    @cached_property
    def _marked(self) -> set[int]:
        """The ids whose names get `NAME_MARK`, so that no added token is taken for their text."""
        definition, pieces, words = self.definition, self._pieces, self.lexicon.words
        marked = {i for i in self.stand_ins if i not in pieces or self._needs_mark(i)}
        if definition.vocabulary.needs_byte_backend:
            taken = {*definition.added_ids, *definition.added_texts.values()}
            marked |= {i for i, piece in pieces.items() if piece in taken}
        elif marked:
            self._check_spaces_can_be_respelled(definition.text_of(min(marked)))
        if words.kind == "prefix" and words.affix:  # only the start of a word can be marked
            marked = {i for i in marked if not pieces.get(i, "").startswith(words.affix)}
        return marked - definition.added.keys()

    def _check_spaces_can_be_respelled(self, role: str) -> None:
        """Marking pieces also respells their spaces, but an added token's name has to keep its own.

        The model would not find that name, so such a token must always be cut out before matching.
        """
        definition, added = self.definition, self.definition.added
        spaced = [added[i].content for i in added if " " in self._pieces.get(i, "")]
        is_always_cut = not (definition.normalizer or definition.pre_tokenizer)
        if spaced and (not is_always_cut or any(token.single_word for token in added.values())):
            raise ValueError(
                f"the stock class cannot give the right ids with both a role for the ordinary "
                f"token {role!r} and the added token {spaced[0]!r}. Make the first special, with "
                f"add_tokens([{role!r}], special_tokens=True), or give its role to another token."
            )

    def _needs_mark(self, stand_in: int) -> bool:
        piece, text = self._pieces[stand_in], self.definition.text_of(stand_in)
        if is_byte_token(piece) and piece[3] > "7":
            return False  # byte fallback looks this token up by its unmarked name
        return piece != text or not cutting_keeps_ids(self.definition, text)

    @cached_property
    def space(self) -> str:
        """How names write a space. `Metaspace` marks pieces, and would turn spaces into marks."""
        if not self._marked or not any(b" " in data for data in self.lexicon.winners):
            return " "
        if self.definition.vocabulary.needs_byte_backend:
            return " "
        return "▁" if replace_text("▁", " ") in self.definition.normalizer else SPACE_MARK

    def _name_of_piece(self, token_id: int) -> str:
        piece, is_marked = self._pieces[token_id], token_id in self._marked
        if is_byte_token(piece) and self._fallback_bytes:
            char = chr(int(piece[3:5], 16))
            if is_marked or char == " " != self.space:
                piece = char  # byte fallback would spell out the mark
        return NAME_MARK * is_marked + piece.replace(" ", self.space)

    @cached_property
    def names(self) -> list[str]:
        """A distinct name for each id of the model. The decoder drops what follows `SPARE`."""
        definition, vocabulary = self.definition, self.definition.vocabulary
        # `tokenizers` numbers added tokens on from the model's last id, whatever the file says.
        past = range(len(vocabulary.tokens), len(definition.tokens))
        needed = [i for i in past if i not in definition.added or i == definition.unknown_id]
        size = max(needed, default=len(vocabulary.tokens) - 1) + 1

        names = dict(self._pieces)
        names |= {i: self._name_of_piece(i) for i in names} if self._marked else {}
        names = {i: name for i, name in names.items() if name not in definition.added_ids}
        names |= {i: token.content for i, token in definition.added.items()}
        taken = set(names.values())
        for token_id in range(size):
            if token_id not in names:
                mark = NAME_MARK * (token_id in self._marked)
                names[token_id] = mark + self._spare_name(token_id, taken)
                taken.add(names[token_id])
        return [names[token_id] for token_id in range(size)]

    def _spare_name(self, token_id: int, taken: Container[str]) -> str:
        vocabulary = self.definition.vocabulary
        token = self.definition.tokens[token_id].removeprefix(NAME_MARK)
        data = vocabulary.token_bytes[token_id] if token else b""
        if vocabulary.needs_byte_backend:
            token = to_byte_level(data)
        elif len(data) == 1 and data in self.lexicon.winners and vocabulary.words.kind == "none":
            # A byte's name is safe, as the model finds the other token for that byte first.
            for name in byte_token(data[0]), f"<0x{data[0]:02x}>":
                if name not in taken:
                    return name
        if token_id in self.definition.retired and token not in taken and self._can_hide(token):
            return token
        return f"{token}{SPARE}{token_id}"

    def _can_hide(self, name: str) -> bool:
        """Whether the pre-tokenizer can keep the model from finding this name by itself."""
        is_looked_up_whole = self.lexicon.words.kind in ("none", "whole")
        return is_looked_up_whole and len(name) > 1 and not is_byte_token(name)

    @cached_property
    def _fallback_bytes(self) -> list[int]:
        if self.definition.vocabulary.needs_byte_backend or self.lexicon.words.kind != "none":
            return []
        winners = self.lexicon.winners
        singles = (b for b in range(256) if bytes([b]) in winners)
        return [b for b in singles if is_byte_token(self._pieces[winners[bytes([b])]])]

    @cached_property
    def model(self) -> Step:
        names, words, unknown_id = self.names, self.lexicon.words, self.definition.unknown_id
        model: Step = {
            "type": "WordLevel",
            "vocab": dict(zip(names, range(len(names)), strict=True)),
            "unk_token": _NO_UNKNOWN if unknown_id is None else names[unknown_id],
        }
        if words.kind == "prefix":  # WordPiece is greedy as it is
            model |= {"type": "WordPiece", "continuing_subword_prefix": words.affix}
            model |= {"max_input_chars_per_word": words.max_chars}
        elif self._fallback_bytes:
            model |= {"type": "BPE", "merges": [], "ignore_merges": True}
            model |= {"byte_fallback": True, "fuse_unk": True}
            if unknown_id is None and self.lexicon.covers_all_text:
                model["unk_token"] = None  # tokenizers 1.0 insists that a named one exists
        marked = self._marked & self._pieces.keys()
        if len(marked) == 1 and self.lexicon.covers_all_text:
            # llguidance switches off the step that marks pieces. This one is then the only unknown.
            model["unk_token"] = names[min(marked)]
        return model
