import pickle
import struct

import numpy as np
import pytest

from greedy_tokenizer.corpus.reader import read_corpus

DOCUMENTS = [[5, 6, 7], [], [65535], [1, 2], []]


def write_pair(prefix, sequences, firsts=None, dtype="<u2", code=8):
    firsts = range(len(sequences) + 1) if firsts is None else firsts
    lengths = np.array([len(ids) for ids in sequences], "<i4")
    offsets = (lengths.cumsum() - lengths) * np.dtype(dtype).itemsize
    header = struct.pack("<9sQBQQ", b"MMIDIDX\0\0", 1, code, len(lengths), len(firsts))
    tables = lengths, offsets.astype("<i8"), np.array(firsts, "<i8")
    prefix.with_suffix(".idx").write_bytes(b"".join([header, *tables]))
    prefix.with_suffix(".bin").write_bytes(b"".join(np.array(ids, dtype) for ids in sequences))
    return prefix


def listed(documents):
    return [ids.tolist() for ids in documents]


def test_a_corpus_is_a_sequence_of_documents(tmp_path):
    corpus = read_corpus(write_pair(tmp_path / "c", DOCUMENTS))
    assert listed(corpus) == listed(read_corpus(tmp_path / "c.bin")) == DOCUMENTS
    assert listed([corpus[-2], corpus[np.int64(0)], *corpus[2::2]]) == [
        [1, 2],
        [5, 6, 7],
        [65535],
        [],
    ]
    assert corpus.ids.tolist() == [5, 6, 7, 65535, 1, 2]
    with pytest.raises(IndexError, match="no document 5: the corpus has 5"):
        corpus[5]


def test_a_document_may_be_several_sequences(tmp_path):
    corpus = read_corpus(write_pair(tmp_path / "c", DOCUMENTS, [0, 3, 3, 5], "<i4", 4))
    assert listed(corpus) == [[5, 6, 7, 65535], [], [1, 2]]


def test_a_corpus_without_ids(tmp_path):
    assert listed(read_corpus(write_pair(tmp_path / "c", [[]]))) == [[]]


def test_a_pickle_holds_no_ids(tmp_path):
    pickled = pickle.dumps(read_corpus(write_pair(tmp_path / "c", [[7] * 9999])))
    assert len(pickled) < 999
    assert listed(pickle.loads(pickled)) == [[7] * 9999]


@pytest.mark.parametrize("suffix", [".bin", ".idx"])
def test_a_file_that_is_cut_off_or_of_another_pair_is_refused(tmp_path, suffix):
    path = write_pair(tmp_path / "c", DOCUMENTS).with_suffix(suffix)
    whole = path.read_bytes()
    other = write_pair(tmp_path / "d", DOCUMENTS[:3]).with_suffix(suffix).read_bytes()
    for content in other, whole * 2, *(whole[:size] for size in range(len(whole))):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="cut off"):
            read_corpus(tmp_path / "c")


def test_any_changed_byte_of_an_index_is_noticed(tmp_path):
    path = write_pair(tmp_path / "c", DOCUMENTS).with_suffix(".idx")
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 64]) + whole[at + 1 :])
        with pytest.raises(ValueError, match=r"c\.idx"):
            read_corpus(tmp_path / "c")


@pytest.mark.consumers
@pytest.mark.parametrize("token_size", [2, 4])
def test_datatroves_pair_is_read_and_equals_ours(tmp_path, command, token_size):
    from datatrove.pipeline.tokens.megatron_tokenizer import MegatronTokenizedFile

    from greedy_tokenizer import GreedyTokenizerFast

    last = 9 if token_size == 2 else 70_000
    documents = [[0, last, 0], [], [last]]
    theirs = MegatronTokenizedFile(str(tmp_path), "theirs", token_size=token_size)
    for ids in documents:
        theirs.write(ids)
    theirs.close()
    assert listed(read_corpus(tmp_path / "theirs")) == documents

    GreedyTokenizerFast(vocab={"a": 0, "b": last}).save_pretrained(tmp_path / "t")
    (tmp_path / "a.json").write_text('["aba", "", "b"]')
    command(
        "encode", tmp_path / "t", tmp_path / "a.json", "--no-eos", "--output", tmp_path / "ours"
    )
    for end in "bin", "idx":
        assert (tmp_path / f"ours.{end}").read_bytes() == (tmp_path / f"theirs.{end}").read_bytes()


@pytest.mark.consumers
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loader_with_workers(tmp_path, start):
    from torch.utils.data import DataLoader

    corpus = read_corpus(write_pair(tmp_path / "c", DOCUMENTS))
    loader = DataLoader(corpus, batch_size=None, num_workers=2, multiprocessing_context=start)
    assert listed(loader) == DOCUMENTS
