import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile

import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greedy_tokenizer.corpus.documents import SkippedRows, find_spans, read_documents, read_span
from greedy_tokenizer.corpus.formats import base

TEXTS = ["plain", 'a, "b"; c\td', "two\nlines\r\n\nand \\ more", "", " 好😀\u2028 ", "NaN", "text"]


def rows(texts):
    return [{"id": number, "text": text} for number, text in enumerate(texts)]


def json_lines(texts):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows(texts)).encode()


def delimited(texts, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([("id", "text"), *enumerate(texts)])
    return file.getvalue().encode()


def by_arrow(write, kind="string"):
    def content(texts):
        sink = pa.BufferOutputStream()
        column = pa.array(texts, "string").cast(kind)
        write(pa.table({"id": pa.array(range(len(texts)), "int32"), "text": column}), sink)
        return sink.getvalue().to_pybytes()

    return content


def write_stream(table, sink):
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, 3)


def in_two(compress, content):
    return compress(content[:9]) + compress(content[9:])


def tar(content):
    sink, member = io.BytesIO(), tarfile.TarInfo("a.txt")
    member.size = len(content)
    with tarfile.open(fileobj=sink, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return sink.getvalue()


FORMS = {
    "a.jl": json_lines,
    "a.json": json_lines,
    "a.jsonl-00000-of-00002": json_lines,
    "a.jsonl.gz": json_lines,  # as a browser unpacks it
    "a.jsonl.bz2": lambda texts: in_two(bz2.compress, json_lines(texts)),
    "a.jsonl.xz": lambda texts: in_two(lzma.compress, json_lines(texts)),
    "array.json": lambda texts: json.dumps(rows(texts)).encode(),
    "array.jsonl": lambda texts: json.dumps(rows(texts), indent=2).encode("utf-8-sig"),
    "strings.json.gz": lambda texts: gzip.compress(json.dumps(texts, ensure_ascii=False).encode()),
    "objects.json": lambda texts: "".join(json.dumps(r, indent=1) for r in rows(texts)).encode(),
    "a.csv": delimited,
    "arrow.csv.xz": lambda texts: lzma.compress(by_arrow(pyarrow.csv.write_csv)(texts)),
    "excel.CSV": lambda texts: b"\xef\xbb\xbfsep=;\r\n" + delimited(texts, delimiter=";") + b";\n",
    "a.tsv": lambda texts: delimited(texts, delimiter="\t"),
    "stream.arrow": by_arrow(write_stream),
    "file.arrow": by_arrow(pyarrow.feather.write_feather, "large_string"),
    "arrow-by-another-name": by_arrow(write_stream),
    "parquet-by-another-name": by_arrow(pyarrow.parquet.write_table),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")

    def call(name, content, batch_bytes=base.BATCH_BYTES, **options):
        (folder / name).write_bytes(content)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(base, "BATCH_BYTES", batch_bytes)
            total, batches = read_documents([str(folder / name)], **options)
            batches = list(batches)
        assert sum(batch.size for batch in batches) == total
        return [str(text, "utf-8") for batch in batches for text in batch.texts]

    return call


@pytest.mark.parametrize("name", FORMS)
@settings(max_examples=12)
@given(more=st.lists(st.text(), max_size=4), batch_bytes=st.integers(4, 200))
def test_every_format_gives_its_texts(read, name, more, batch_bytes):
    assert read(name, FORMS[name](TEXTS + more), batch_bytes) == TEXTS + more


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", b'Id, Text\n1, a\n\n2, "b, c"\n', {}),
        ("joined.csv", b'id,text\n1,a\nid,text\n2,"b, c"', {}),
        ("a.dat", b'body\na\n"b, c"\n', {"format": "CSV", "column": "body"}),
        ("a.tsv", b'id\ttext\n"1\ta\n2"\tb, c\n', {"format": "unquoted-tsv"}),
        ("a.txt", b'{"text": "a"}\n{"text": "b, c"}', {"format": "jsonl"}),
        ("joined.jsonl", b'{"text": "a"}\xef\xbb\xbf{"text": "b, c"}\n', {}),
        ("a.txt.bz2", bz2.compress(b"a\r\n\r\nb, c"), {"lines": True}),
    ],
)
def test_files_as_people_save_them(read, name, content, options):
    assert read(name, content, **options) == ["a", "b, c"]


@pytest.mark.parametrize("text", ["Pictures, text, sound\n", "text, at last", "[1] {x}", "text\n"])
def test_prose_is_not_taken_for_syntax(read, text):
    assert read("a.md", text.encode()) == [text]


def test_syntax_is_text_when_asked(read):
    assert read("a.jsonl", b'{"text": "a"}', format="text") == ['{"text": "a"}']


@pytest.mark.parametrize("text", ["one line\n" * 90, "好" * 300])
def test_a_long_text_comes_in_pieces(read, text):
    pieces = read("a.txt", text.replace("\n", "\r\n").encode(), 64)
    assert "".join(pieces) == text
    assert max(map(len, pieces)) < 80


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.dat", json_lines(TEXTS), "--format json"),
        ("a.txt", json.dumps(rows(TEXTS), indent=1).encode(), "--format json"),
        ("a.csv.bak", delimited(TEXTS), "--format csv"),
        ("a.txt", delimited(TEXTS, delimiter="\t"), "--format tsv"),
        ("a.tar.gz", tar(b"words"), "a tar archive"),
        ("a.txt", "Обычный текст.".encode("utf-16-le"), "UTF-16"),
        ("a.csv", "text\nwords".encode("utf-16-be"), "UTF-16"),
        ("a.txt", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.arrow.gz", gzip.compress(FORMS["stream.arrow"](TEXTS)), "Unpack"),
        ("a.arrow", FORMS["stream.arrow"](TEXTS)[:-20], "a.arrow: "),
        ("a.arrow", by_arrow(write_stream)([*TEXTS, None]), "row 8: the text is null"),
        ("a.txt.xz", lzma.compress(b"words")[:-9], "a.txt.xz: .* cut short"),
        ("a.txt.bz2", bz2.compress(b"words")[:-9], "a.txt.bz2: .* cut short"),
        ("a.csv", b'id,text\n1,"a\nb"\n2,"cut\n3,short\n', "line 4: a quoted cell"),
        ("a.csv", b"id,text\n1,a\n2,b, c\n", "line 3: the header has 2 cells and this row 3"),
        ("a.csv", b"id,text\n1,a\n2,\xe9\n", "line 3: not UTF-8"),
        ("a.csv", b"\nid;body\n", r"line 2: no column 'text', only \['id', 'body'\]"),
        ("a.tsv", b'id\ttext\n1\t"No," he said\n', "line 2: .* --format unquoted-tsv"),
        ("a.json", b'[\n{"text": "a"},\n{"text": "b"}', "line 3: .* cut short"),
        ("a.json", b'[\n{"text": "a"},\n{"text":\n b}]', "line 4: broken JSON"),
        ("a.json", b'[\n{"text": "a"},\n{"text": "\xe9"}]', "line 3: not UTF-8"),
        ("a.json", b'["a"]\n["b"]', "line 2: expected one JSON array"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("batch_bytes", [5, 5000])
def test_what_cannot_be_read_is_refused_with_its_cause(read, name, content, cause, batch_bytes):
    with pytest.raises(ValueError, match=cause):
        read(name, content, batch_bytes)


def test_wrong_options_are_refused(read):
    with pytest.raises(ValueError, match="no --format xml, only text, "):
        read("a.txt", b"a", format="xml")
    with pytest.raises(ValueError, match="CR alone"):
        read("a.txt", b"a\rb\r", lines=True)


@pytest.mark.parametrize("name", ["a.jl", "array.json", "a.csv"])
def test_the_limit_on_a_document(read, name, monkeypatch):
    monkeypatch.setattr(base, "MAX_DOCUMENT", 100)
    with pytest.raises(ValueError, match="over the limit"):
        read(name, FORMS[name](["a" * 1000]), 16)


@pytest.mark.parametrize("size", [1, 20, 45, 1000])
def test_json_lines_do_not_depend_on_the_shard_size(tmp_path, size):
    def read(line):
        (tmp_path / "a.jsonl").write_bytes(json_lines("abc") + line + json_lines("e"))
        spans = find_spans([str(tmp_path)], "text", False, None, size)
        batches = (
            b for span in spans for b in read_span(span, base.Reading("text", len), SkippedRows())
        )
        return b"".join(text for batch in batches for text in batch.texts)

    assert read(b'{"text": "d", "score": NaN, "odd": ["\\udc00", 1e999]}\n') == b"abcde"
    with pytest.raises(ValueError, match="line 4: broken JSON"):
        read(b'{"text":\n"d"}\n')
