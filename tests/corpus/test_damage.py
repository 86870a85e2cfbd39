"""Every reader gives all of a file or an error, and skips nothing but bad rows."""

import bz2
import gzip
import lzma
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from greedy_tokenizer.corpus.documents import read_documents

BOM = b"\xef\xbb\xbf"
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
each_compressor = pytest.mark.parametrize("ending", COMPRESSORS)


@pytest.fixture
def read(tmp_path):
    def call(name, content, **options):
        (tmp_path / name).write_bytes(content)
        _, batches = read_documents([str(tmp_path / name)], lines=True, **options)
        return [text for batch in batches for text in batch.texts.strings()]

    return call


def streams(ending):
    return [COMPRESSORS[ending](text) for text in (b"one\n", b"two\n", b"three\n")]


def table_file(kind, texts, **options):
    table, sink = pa.table({"text": texts}), pa.BufferOutputStream()
    if kind == "parquet":
        pq.write_table(table, sink, **options)
    else:
        with {"stream": pa.ipc.new_stream, "file": pa.ipc.new_file}[kind](sink, table.schema) as to:
            to.write_table(table, 2)
    return sink.getvalue().to_pybytes()


@each_compressor
def test_every_stream_is_read(read, ending):
    content = COMPRESSORS[ending](b"").join([b"", *streams(ending), b""])
    assert read(f"a.txt.{ending}", content) == ["one", "two", "three"]


@pytest.mark.parametrize("size", [4, 1 << 17])
def test_xz_streams_with_padding(read, size):
    assert read("a.txt.xz", bytes(size).join([*streams("xz"), b""])) == ["one", "two", "three"]


@each_compressor
def test_damaged_compression_is_never_skipped(read, ending):
    one, two, three = streams(ending)
    cuts = [(one + two)[:size] for size in range(len(one + two)) if size != len(one)]
    damaged = [
        one + b"X" + two[1:] + three,
        b"X" + one[1:] + two,
        one + two + b"\n",
        one + b"plain text\n" + two,
        COMPRESSORS[ending](one),
    ]
    for content in cuts + damaged:
        with pytest.raises(ValueError, match=rf"a\.txt\.{ending}: "):
            read(f"a.txt.{ending}", content, skip_bad_rows=True, format="lines")


def test_every_arrow_stream_is_read(read):
    one, two = table_file("stream", ["a", "b", "c"]), table_file("stream", ["d"])
    assert read("a.arrow", one + two) == ["a", "b", "c", "d"]
    for rest in b"junk", b"\n", two[:3], two[:20], two[:-3], table_file("file", ["d"]):
        with pytest.raises(ValueError, match=r"a\.arrow: "):
            read("a.arrow", one + rest, skip_bad_rows=True)


@pytest.mark.parametrize("kind", ["parquet", "file"])
@pytest.mark.parametrize("sizes", [(3, 3), (1, 900), (900, 1), (0, 3), (3, 0)])
def test_joined_files_that_end_in_a_footer_are_refused(read, kind, sizes):
    columns = (pa.array([f"{n}-{size}" for n in range(size)], pa.string()) for size in sizes)
    content = b"".join(table_file(kind, texts, write_page_index=True) for texts in columns)
    with pytest.raises(ValueError, match="several files joined"):
        read("a.parquet" if kind == "parquet" else "a.arrow", content, skip_bad_rows=True)


def test_a_parquet_page_that_fails_its_checksum(read):
    options = {"write_page_checksum": True, "compression": None, "write_statistics": False}
    content = table_file("parquet", ["some words"], **options)
    with pytest.raises(ValueError, match="CRC"):
        read("a.parquet", content.replace(b"words", b"wordz"), skip_bad_rows=True)


@pytest.mark.parametrize(
    ("name", "one", "two"),
    [
        ("a.txt", b"a\r\n", b"b\r\n"),
        ("a.txt", b"a\n", b"\nb"),
        ("a.jsonl", b'{"text": "a"}\r\n', b'{"text": "b"}'),
        ("a.csv", b"id,text\r\n1,a\r\n", b"id,text\r\n2,b\r\n"),
        ("a.csv", b"text\r\na\r\n", b"text\r\nb\r\n"),
        ("a.csv", b'"text","id"\r\n"a",1\r\n', b'"text","id"\r\n"b",2\r\n'),
        ("a.csv", b"id,text\r\n1,a\r\n", b"Text;x;id\r\nb;;2\r\n"),
        ("a.csv", b"sep=;\r\nid;text\r\n1;a\r\n", b"sep=;\r\nid;text\r\n2;b\r\n"),
        ("a.csv", b"id,text\n1,a", b"id,text\n2,b"),
        ("a.csv", b"text\na", b"text\nb"),
        ("a.csv", b"text\na", b'"Text"\nb'),
        ("a.csv", b"text,id\na,1\n", b"\r\nid,text\n2,b"),
        ("a.tsv", b"text\tid\na\t1\n", b"text\tid\nb\t2\n"),
    ],
)
def test_joined_files_with_boms_are_read_as_they_are_apart(read, name, one, two):
    assert read(name, BOM + one + BOM + two) == ["a", "b"]
    assert read(name, one + BOM + two + BOM * two.endswith(b"\n")) == ["a", "b"]


def test_a_bom_inside_a_text_stays(read):
    assert read("a.txt", "a\ufeffb\n".encode()) == ["a\ufeffb"]
    texts = ["a\ufefftext", "\ufeffb\n\ufefftext\n"]
    assert read("a.csv", 'text\n"{}"\n"{}"\n'.format(*texts).encode()) == texts


NOT_UTF8 = pa.array([b"a", b"\xff", None, b"b"]).view(pa.string())


@pytest.mark.parametrize(
    ("name", "content", "places"),
    [
        ("a.jsonl", b'{"text":"a"}\n{"text":null}\n{"text":"\\ud83d"}\n{"text":"b"}', [2, 3]),
        ("a.jsonl", b'{"text":"cut\n{"text":"a"}\n{"text":"\xff"}\n{"text":"b"}\n{"te', [1, 3, 5]),
        ("a.jsonl", b'xt":"cut"}\n{"text":"a"}\n{"text":"c"}{"te\n{"text":"b"}', [1, 3]),
        ("a.jsonl.gz", gzip.compress(b'{"text":"a"}\n\n{}\n{"text":"b"}'), [3]),
        ("a.json", b'[{"text":"a"},\nnull,\n{"text":"\\ud83d"},\n"b"]', [2, 3]),
        ("a.csv", b'id,text\n1,a\n2\n3,"\xff\n"\n4,"x"y\n5,b\n6,"cut', [3, 4, 6, 8]),
        ("a.txt", b"a\n\xe9t\xe9\nb\n", [2]),
        ("a.parquet", table_file("parquet", ["a", None, "b", None], row_group_size=3), [2, 4]),
        ("a.parquet", table_file("parquet", pa.array(["a", None, "b"]).dictionary_encode()), [2]),
        ("a.arrow", table_file("stream", NOT_UTF8), [2, 3]),
        ("a.arrow", table_file("stream", ["a", "b"]) + table_file("stream", [None]), [3]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_rows_are_named_or_skipped(read, capsys, name, content, places):
    with pytest.raises(ValueError, match=rf"{name}: (line|row) {places[0]}: .* --skip-bad-rows"):
        read(name, content)
    assert read(name, content, skip_bad_rows=True) == ["a", "b"]
    notes = capsys.readouterr().err
    assert f"Skipped {len(places)} bad row" in notes
    assert [int(n) for n in re.findall(r"(?:line|row) (\d+): ", notes)] == places


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b'id,text\n1,"cut\n2,b\n3,"c"\n'),
        ("a.csv", b"id,body\n1,a\n"),
        ("a.json", b'["a", b, "c"]'),
        ("a.json", b'// note\n[\n{"text": "a"},\n{"text": "b"}\n]'),
    ],
)
def test_a_fault_that_hides_the_next_row_is_not_skipped(read, name, content):
    with pytest.raises(ValueError, match=r"line \d") as error:
        read(name, content, skip_bad_rows=True)
    assert "--skip-bad-rows" not in str(error.value)
