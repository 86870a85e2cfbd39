from dataclasses import replace

import real

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.definition.template import plain_slots, template_step


def test_a_new_vocabulary_retires_nothing_and_keeps_the_target_template():
    old = GreedyTokenizerFast(vocab=["a", "b", "ab"], eos_token="</s>").engine.definition
    target = [template_step(*plain_slots([], [3]), old.tokens)]
    old = replace(old, retired=frozenset([2]), target_post_processor=target)
    new = GreedyTokenizerFast(vocab=old, eos_token="</s>").train_new_from_iterator(
        real.text("prose").splitlines(), 300, show_progress=False
    )
    assert not new.engine.definition.retired
    assert new(text_target="a").input_ids == [*new.encode("a"), new.eos_token_id]
    assert new.eos_token_id != 3
