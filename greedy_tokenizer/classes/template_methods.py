"""The methods of both classes that read and change where special tokens go."""

from dataclasses import replace
from typing import Any

from ..definition.prefix_space import has_prefix_space, with_prefix_space
from ..definition.template import Slots, filled, template_step, type_ids_of
from .role_methods import RoleMethods

FLAGS = ("add_bos_token", "add_eos_token", "add_prefix_space")


class TemplateMethods(RoleMethods):
    _is_built = False

    # The template is the only record of the flags, so they cannot disagree with it.
    @property
    def add_bos_token(self) -> bool:
        return self.engine.template.before[-1:] == [self._role_id("bos")]

    @add_bos_token.setter
    def add_bos_token(self, wanted: bool) -> None:
        self._set_edge("bos", bool(wanted))

    @property
    def add_eos_token(self) -> bool:
        return self.engine.template.after[:1] == [self._role_id("eos")]

    @add_eos_token.setter
    def add_eos_token(self, wanted: bool) -> None:
        self._set_edge("eos", bool(wanted))

    @property
    def add_prefix_space(self) -> bool:
        return has_prefix_space(self.engine.definition)

    @add_prefix_space.setter
    def add_prefix_space(self, wanted: bool) -> None:
        self._state.edit(lambda definition: with_prefix_space(definition, bool(wanted)))

    def update_post_processor(self) -> None:
        """Nothing is left to do: setting a flag or a token updates the template."""

    def _role_id(self, role: str) -> int | None:
        token = getattr(self, f"{role}_token")
        return None if token is None else self.engine.definition.id_of_text(str(token))

    def _set_edge(self, role: str, wanted: bool) -> None:
        if getattr(self, f"add_{role}_token") == wanted:
            return
        token_id, template = self._role_id(role), self.engine.template
        if token_id is None:
            raise ValueError(
                f"add_{role}_token=True needs a {role}_token that is in the vocabulary"
            )
        step = template_step(
            *template.with_edge(role == "bos", token_id, wanted), self.engine.definition.tokens
        )
        self._state.edit(lambda old: replace(old, post_processor=[*template.trimming, step]))

    def _follow_roles(self) -> None:
        """Let the unknown id and a plain template follow the tokens that now have those roles."""
        unknown_id = self._role_id("unk")
        self._state.edit(
            lambda old: old if old.unknown_id == unknown_id else replace(old, unknown_id=unknown_id)
        )
        for role in "bos", "eos":
            template, token_id = self.engine.template, self._role_id(role)
            old_id = self._state.role_ids.get(role, token_id)
            edge = template.before if role == "bos" else template.after
            if token_id is not None:
                self._state.role_ids[role] = token_id
                if old_id != token_id and edge == [old_id] and template.is_plain():
                    self._set_edge(role, True)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in FLAGS and not self._is_built:
            return  # the stock constructors set their own defaults
        super().__setattr__(name, value)
        if name.removesuffix("_id") in ("unk_token", "bos_token", "eos_token") and self._is_built:
            self._follow_roles()

    def _extend_vocabulary(self, new_tokens: Any, special_tokens: bool = False) -> int:
        if not self._is_built:
            return 0  # the stock constructors differ in what they add, so ours does it afterwards
        count = super()._extend_vocabulary(new_tokens, special_tokens)
        self._follow_roles()
        return count

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        return sum(slot.text is None for slot in self.engine.template.slots(pair))

    def build_inputs_with_special_tokens(
        self, token_ids_0: list[int], token_ids_1: list[int] | None = None
    ) -> list[int]:
        return filled(*self._slots_for(token_ids_0, token_ids_1))

    def create_token_type_ids_from_sequences(
        self, token_ids_0: list[int], token_ids_1: list[int] | None = None
    ) -> list[int]:
        return type_ids_of(*self._slots_for(token_ids_0, token_ids_1))

    def get_special_tokens_mask(
        self,
        token_ids_0: list[int],
        token_ids_1: list[int] | None = None,
        already_has_special_tokens: bool = False,
    ) -> list[int]:
        if already_has_special_tokens:
            special = set(self.all_special_ids)
            return [int(int(token_id) in special) for token_id in token_ids_0]
        slots, texts = self._slots_for(token_ids_0, token_ids_1)
        return filled(slots, [[0] * len(ids) for ids in texts], 1)

    def _slots_for(self, first: Any, second: Any) -> tuple[Slots, list[list[int]]]:
        is_pair = second is not None
        return self.engine.template.slots(is_pair), [[*first], [*second] if is_pair else []]
