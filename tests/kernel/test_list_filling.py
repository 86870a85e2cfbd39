import sys

import numpy as np
import pytest

from greedy_tokenizer.kernel.list_filling import filled_lists


def test_compiled_lists_count_their_references_and_check_their_keys():
    objects = np.array([object(), object()])
    before = sys.getrefcount(objects[1])
    lists = filled_lists(objects, np.array([1, 0, 1]), np.array([2, 0, 1]))
    assert lists == [[objects[1], objects[0]], [], [objects[1]]]
    during = sys.getrefcount(objects[1])
    del lists
    after = sys.getrefcount(objects[1])
    assert (during, after) == (before + 2, before)
    for keys, lengths in ([2], [1]), ([-1], [1]), ([0], [2]):
        with pytest.raises(IndexError):
            filled_lists(objects, np.array(keys), np.array(lengths))
