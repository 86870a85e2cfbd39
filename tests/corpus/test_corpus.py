import errno
import gzip
import json
import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import time
from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import real
from filelock import FileLock

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.corpus import output, run
from greedy_tokenizer.corpus.run import magic_prime

TEXTS = [*real.samples(), "", "spelled <|endoftext|> out", "line\u2028and\r\nbreaks"]


def json_lines(texts):
    return "".join(
        json.dumps({"n": [1], "text": t}, ensure_ascii=False) + "\n" for t in texts
    ).encode()


def read_output(prefix):
    """The documents, read as the format's description says."""
    index = prefix.with_suffix(".idx").read_bytes()
    magic, version, code, count, boundaries = struct.unpack_from("<9sQBQQ", index)
    assert (magic, version, boundaries, len(index)) == (
        b"MMIDIDX\0\0",
        1,
        count + 1,
        42 + 20 * count,
    )
    ids = np.fromfile(prefix.with_suffix(".bin"), {8: "<u2", 4: "<i4"}[code])
    ends = np.cumsum([0, *np.frombuffer(index, "<i4", count, 34)])
    assert np.array_equal(
        np.frombuffer(index, "<i8", count, 34 + 4 * count), ends[:-1] * ids.itemsize
    )
    assert np.array_equal(np.frombuffer(index, "<i8", offset=34 + 12 * count), range(count + 1))
    assert ends[-1] == len(ids)
    return [ids[start:stop].tolist() for start, stop in pairwise(ends)]


@pytest.fixture(scope="module")
def saved(gpt2, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpt2")
    gpt2.save_pretrained(folder)
    return folder


@pytest.fixture
def expected(gpt2):
    return lambda texts: [[*ids, 50256] for ids in gpt2(texts, split_special_tokens=True).input_ids]


@pytest.fixture
def encode(command, saved, tmp_path):
    def call(name, content, *options, tokenizer=saved):
        if content is not None:
            (tmp_path / name).write_bytes(content)
        return command("encode", tokenizer, tmp_path / name, "--output", tmp_path / "out", *options)

    return call


def parquet(texts, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"n": range(len(texts)), "text": texts}), sink, **options)
    return sink.getvalue().to_pybytes()


FORMS = {
    "a.jsonl": json_lines,
    "A.JSONL.GZ": lambda texts: (
        gzip.compress(json_lines(texts[:5])) + gzip.compress(json_lines(texts[5:]))
    ),
    "a.jsonl.zst": lambda texts: pa.compress(json_lines(texts), "zstd", asbytes=True),
    "a.parquet": lambda texts: parquet(texts, row_group_size=7),
    "windows.jsonl": lambda texts: (
        b"\xef\xbb\xbf" + json_lines(texts).replace(b"\n", b"\r\n \r\n").rstrip()
    ),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize(
    "options", [(), ("--shard-bytes", 3000, "--threads", 1), ("--shard-bytes", 199)]
)
def test_every_form_gives_the_same_output(encode, expected, tmp_path, name, options, monkeypatch):
    if options:
        monkeypatch.setattr("greedy_tokenizer.corpus.formats.base.BATCH_BYTES", 997)
    outcome = encode(name, FORMS[name](TEXTS), *options)
    assert read_output(tmp_path / "out") == expected(TEXTS)
    assert f"documents        {len(TEXTS)}\n" in outcome.out
    assert "unknown rate     0.0000%" in outcome.out
    assert sorted(os.listdir(tmp_path)) == sorted([name, "out.bin", "out.idx"])


@pytest.mark.parametrize("name", ["gpt2", "mistral", "t5"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_text_file_is_one_document_however_long(encode, tmp_path, name, newline, monkeypatch):
    tokenizer = GreedyTokenizerFast.mock_tokenizer(real.source(name))
    tokenizer.save_pretrained(tmp_path / "t")
    text = "\n".join(real.samples() * 4).replace("\r", "")
    monkeypatch.setattr("greedy_tokenizer.corpus.formats.base.BATCH_BYTES", 9973)
    encode(
        "a.txt",
        text.replace("\n", newline).encode("utf-8-sig"),
        "--no-eos",
        tokenizer=tmp_path / "t",
    )
    options = {"add_special_tokens": False, "split_special_tokens": True}
    assert read_output(tmp_path / "out") == [tokenizer.encode(text, **options)]


@pytest.mark.parametrize("size", [500_000, 1_500_000, 12_000_000])
def test_long_json_lines(encode, expected, tmp_path, size):
    texts = ["before", "a word, " * (size // 8), "after"]
    encode("a.jsonl", json_lines(texts))
    assert read_output(tmp_path / "out") == expected(texts)


def test_folders_globs_and_lines(command, saved, expected, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/b.txt").write_bytes(b"two\r\n\r\n three")
    (tmp_path / "in/a.jsonl").write_bytes(json_lines(["one"]))
    (tmp_path / "in/deep/c.parquet").write_bytes(parquet(["four"]))
    (tmp_path / "in/README.md").write_text("not data")
    outcome = command("encode", saved, tmp_path / "in", "--lines", "--output", tmp_path / "a")
    assert read_output(tmp_path / "a") == expected(["one", "two", " three", "four"])
    assert "README.md" in outcome.err
    command("encode", saved, tmp_path / "in/**/*.md", "--output", tmp_path / "b")
    assert read_output(tmp_path / "b") == expected(["not data"])
    assert (
        "no file or folder matches"
        in command("encode", saved, tmp_path / "*.x", "--output", tmp_path / "c").error
    )


def test_special_tokens_wide_ids_and_unknowns(encode, tmp_path):
    GreedyTokenizerFast(
        vocab={"a": 70_000, "<e>": 1}, unk_token="<u>", sep_token="<e>"
    ).save_pretrained(tmp_path / "t")
    content, tokenizer = json_lines(["a<e>"]), {"tokenizer": tmp_path / "t"}
    assert "--eos-token" in encode("a.jsonl", content, **tokenizer).error
    outcome = encode("a.jsonl", content, "--eos-token", "<e>", **tokenizer)
    assert read_output(tmp_path / "out") == [[70_000, 70_001, 1]]
    assert "unknown rate     33.3" in outcome.out
    assert "exists" in encode("a.jsonl", content, "--no-eos", **tokenizer).error
    encode("a.jsonl", content, "--no-eos", "--parse-special-tokens", "--force", **tokenizer)
    assert read_output(tmp_path / "out") == [[70_000, 1]]


def test_text_without_a_token_names_its_file(encode, tmp_path):
    GreedyTokenizerFast(vocab=["a"]).save_pretrained(tmp_path / "t")
    for name, text in ("1", "a"), ("2", "ab"), ("3", "a"):
        (tmp_path / f"{name}.txt").write_text(text)
    assert (
        "2.txt: cannot encode 'b'"
        in encode("*.txt", None, "--no-eos", tokenizer=tmp_path / "t").error
    )


def test_data_for_rwkv(encode, tmp_path):
    options = "--eos-token", r"\n\n", "--context-length"
    outcome = encode("a.csv", b"text\n" + b"a\n" * 50, *options, 2, tokenizer=real.WORLD)
    assert read_output(tmp_path / "out") == [[98, 261]] * 50
    assert "--my_exit_tokens 100 --magic_prime 47 --ctx_len 2\n" in outcome.out
    assert "too few" in encode("a.csv", None, "--context-length", 99, "--force").err


def test_the_magic_prime_is_the_largest_that_rwkv_accepts():
    primes = [n for n in range(2, 400) if all(n % d for d in range(2, n))]
    for samples in range(400):
        accepted = [p for p in primes if p % 3 == 2 and p < samples and p / samples > 0.9]
        assert magic_prime(7 * samples + 6, 7) == max(accepted, default=None)


GOOD = json_lines(["fine"] * 40) + b"\n"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", GOOD + b'{"text": "cut', "line 42: broken JSON"),
        ("a.jsonl", GOOD + b'{"text": "\xff"}\n' + GOOD, "line 42: not UTF-8"),
        ("a.jsonl", GOOD + b'{"body": "a"}\n', "line 42: no field 'text'"),
        ("a.jsonl", GOOD + b'{"text": null}\n', "line 42: the field 'text' is null"),
        ("a.jsonl", GOOD + b'{"text": 5}\n', "line 42: the field 'text' is not a string"),
        (
            "a.jsonl",
            GOOD + b'{"text": "a", "text": "b"}\n',
            "line 42: the field 'text' is repeated",
        ),
        (
            "a.jsonl",
            GOOD + b'{"text": "\\udc00"}\n',
            "line 42: the field 'text' has a lone surrogate",
        ),
        ("a.jsonl", GOOD + b"null\n", "line 42: expected a JSON object"),
        ("a.jsonl", b"null\n", "line 1: expected a JSON object"),
        ("a.jsonl.gz", gzip.compress(GOOD + b"{\n"), "line 42: broken JSON"),
        ("a.jsonl.gz", gzip.compress(GOOD)[:-12], "a.jsonl.gz"),
        ("a.jsonl.zst", pa.compress(GOOD, "zstd", asbytes=True)[:-3], "a.jsonl.zst"),
        ("a.txt", b"fine\n\xe9t\xe9\n", "line 2: not UTF-8"),
        ("a.parquet", parquet(["a", "b", "c", None], row_group_size=2), "row 4: the text is null"),
        ("a.parquet", parquet([1, 2]), "must hold strings"),
        ("a.parquet", parquet(["a"])[:-9], "a.parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_stops_the_run_with_its_place(encode, tmp_path, name, content, cause):
    error = encode(name, content, "--shard-bytes", 300).error
    assert name in error
    assert cause in error
    assert not list(tmp_path.glob("out.[bi]*"))


@pytest.mark.parametrize("options", [(), ("--shard-bytes", 77), ("--threads", 1)])
def test_skipping_bad_rows(encode, expected, tmp_path, options):
    outcome = encode("a.jsonl", (GOOD + b'{"text": null}\n') * 7, "--skip-bad-rows", *options)
    assert read_output(tmp_path / "out") == expected(["fine"] * 280)
    assert "skipped rows     7\n" in outcome.out
    assert outcome.err.splitlines() == [
        "Skipped 7 bad rows. The first 5:",
        *(f"{tmp_path}/a.jsonl: line {42 * n}: the field 'text' is null." for n in range(1, 6)),
    ]


def test_resuming_with_skipped_rows(encode, expected, tmp_path, monkeypatch):
    options = "--shard-bytes", 300
    assert "--skip-bad-rows" in encode("a.jsonl", GOOD + b"{\n" + GOOD, *options).error
    with monkeypatch.context() as patch:
        patch.setattr(output.Output, "finish", Mock(side_effect=KeyboardInterrupt))
        assert "Resuming" in encode("a.jsonl", None, *options, "--skip-bad-rows").err
        shutil.copytree(tmp_path / "out.partial", tmp_path / "kept")
    assert "starting over" in (strict := encode("a.jsonl", None, *options)).err
    assert strict.code == 1
    shutil.copytree(tmp_path / "kept", tmp_path / "out.partial", dirs_exist_ok=True)
    notes = encode("a.jsonl", None, *options, "--skip-bad-rows").err
    assert re.match(r"Resuming .*\nSkipped 1 bad row:\n.* line 42: ", notes)
    assert read_output(tmp_path / "out") == expected(["fine"] * 80)


@pytest.mark.parametrize("held", [0, 3000])
def test_shards_too_large_to_wait_in_memory(encode, expected, tmp_path, monkeypatch, held):
    monkeypatch.setattr("greedy_tokenizer.corpus.shards._MAX_HELD", held)
    monkeypatch.setattr("greedy_tokenizer.corpus.shards.SHARD_BYTES", 1)
    monkeypatch.setattr("greedy_tokenizer.corpus.formats.base.BATCH_BYTES", 997)
    for name in "abc":
        (tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress(json_lines(TEXTS)))
    encode("*.gz", None)
    assert read_output(tmp_path / "out") == expected(TEXTS * 3)


def test_a_missing_parquet_column_and_no_documents(encode):
    assert (
        "no column 'body', only ['n', 'text']"
        in encode("a.parquet", parquet(["a"]), "--column", "body").error
    )
    assert "no documents" in encode("a.jsonl", b"\n").error


@pytest.mark.parametrize("change", [None, "input", "tokenizer"])
def test_resuming_after_the_disk_was_full(encode, expected, gpt2, tmp_path, monkeypatch, change):
    gpt2.save_pretrained(tmp_path / "t")
    options, encoded, spool_shard = ("--shard-bytes", 9000), [], run.spool_shard
    append = output.Output._append

    def fill_up(self, shard):
        if self.shards_done == 3:
            with (self.folder / "ids").open("ab") as file:
                file.write(b"part of a shard")
            raise OSError(errno.ENOSPC, "No space left on device")
        append(self, shard)

    with monkeypatch.context() as patch:
        patch.setattr(output.Output, "_append", fill_up)
        assert (
            "No space"
            in encode("a.jsonl", json_lines(TEXTS), *options, tokenizer=tmp_path / "t").error
        )
    assert not list(tmp_path.glob("out.[bi]*"))

    texts = TEXTS[::-1] if change == "input" else TEXTS
    if change == "tokenizer":
        GreedyTokenizerFast.mock_tokenizer(gpt2, pad_token="<pad>").save_pretrained(tmp_path / "t")
    monkeypatch.setattr(
        run, "spool_shard", lambda *a: encoded.append(a[-1][0].start) or spool_shard(*a)
    )
    outcome = encode(
        "a.jsonl",
        json_lines(texts) if change == "input" else None,
        *options,
        tokenizer=tmp_path / "t",
    )
    assert ("starting over" if change else "Resuming after 3 of") in outcome.err
    assert (0 in encoded) == bool(change)
    assert read_output(tmp_path / "out") == expected(texts)


def test_an_interruption_between_the_last_renames(encode, expected, tmp_path, monkeypatch):
    replace = os.replace

    def interrupt(source, target):
        if str(target).endswith("out.idx"):
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", interrupt)
        assert encode("a.jsonl", json_lines(TEXTS)).code == 130
    assert not (tmp_path / "out.idx").exists()
    assert "Resuming" in encode("a.jsonl", None).err
    assert read_output(tmp_path / "out") == expected(TEXTS)


def test_resuming_with_the_output_among_the_inputs(encode, expected, tmp_path, monkeypatch):
    (tmp_path / "a.jsonl").write_bytes(GOOD)
    with monkeypatch.context() as patch:
        patch.setattr(output.Output, "finish", Mock(side_effect=KeyboardInterrupt))
        assert encode("**", None).code == 130
    assert "Resuming" in encode("**", None).err
    assert read_output(tmp_path / "out") == expected(["fine"] * 40)


def test_two_runs_cannot_write_one_output(encode, tmp_path):
    with FileLock(tmp_path / "out.partial/lock"):
        assert "another run" in encode("a.jsonl", GOOD).error


def start_and_wait_for_progress(saved, folder, *options):
    (folder / "a.jsonl").write_bytes(json_lines(TEXTS * 30))
    arguments = ["encode", saved, "a.jsonl", "--output", "out", "--shard-bytes", "5000", *options]
    child = subprocess.Popen([sys.executable, "-m", "greedy_tokenizer", *arguments], cwd=folder)
    record, deadline = folder / "out.partial/progress", time.monotonic() + 180
    while not record.exists() or json.loads(record.read_text())["shards"] < 5:
        assert child.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return child


def test_resuming_after_a_kill(encode, saved, expected, tmp_path):
    child = start_and_wait_for_progress(saved, tmp_path)
    child.kill()
    assert child.wait() == -signal.SIGKILL
    assert not list(tmp_path.glob("out.[bi]*"))
    assert "Resuming" in encode("a.jsonl", None, "--shard-bytes", 5000).err
    assert read_output(tmp_path / "out") == expected(TEXTS * 30)


@pytest.mark.consumers
def test_ray_survives_the_death_of_a_worker(saved, expected, tmp_path):
    import psutil

    child = start_and_wait_for_progress(saved, tmp_path, "--ray", "local", "--threads", "2")
    family = psutil.Process(child.pid).children(recursive=True)
    listening = {c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"}
    commands = {process: " ".join(process.cmdline()) for process in family}
    workers = [process for process, line in commands.items() if line.startswith("ray::_task")]
    workers = workers or [
        process for process, line in commands.items() if line.startswith("ray::IDLE")
    ]
    workers[0].kill()
    assert not (tmp_path / "out.idx").exists()
    assert child.wait(300) == 0
    assert read_output(tmp_path / "out") == expected(TEXTS * 30)
    assert listening <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert not any("dashboard.py" in line for line in commands.values())
