"""A compiled scanner changes nothing but the speed: its parser alone gives the same."""

import csv
import io
import json
import random

import pytest

from greedy_tokenizer.corpus.documents import SkippedRows, read_span
from greedy_tokenizer.corpus.formats import base, delimited, json_lines, pieces, text

MODULES = {"jsonl": json_lines, "csv": delimited, "unquoted-tsv": delimited, "lines": text}
WORDS = [*'aé好😀"\\/,;\t \r\n\0\x0b\x1f\x85\u3000\ufeff', "text", "word " * 13, "\r\n"]
NOISE = [*(bytes([byte]) for byte in b'{}[]:,"\\ \t\r\n0-+.eEu\xff'), b"\\ud83d", b"\xef\xbb\xbf"]


def some_text(draw):
    return "".join(draw.choices(WORDS, k=draw.choice([0, 1, 2, 3, 9])))


def some_value(draw, depth=0):
    if (kind := draw.randrange(6 if depth > 2 else 9)) < 6:
        return [None, True, False, draw.randint(-9, 99), -1.5e-30, some_text(draw)][kind]
    items = [some_value(draw, depth + 1) for _ in range(draw.randrange(3))]
    return items if kind == 6 else dict(zip(["text", some_text(draw)], items, strict=False))


def some_file(format, draw):
    texts = [some_text(draw) for _ in range(draw.randrange(12))]
    if format == "jsonl":
        style = {"ensure_ascii": draw.random() < 0.5, "separators": draw.choice([None, ",:"])}
        rows = ({"te": some_value(draw), "text": t, "texts": some_value(draw)} for t in texts)
        return texts, "".join(json.dumps(row, **style) + "\n" for row in rows)
    if format == "lines":
        return None, "\n".join(texts)
    names, file = draw.choice([["text"], ["id", "text"], ["text", "a", "b"]]), io.StringIO()
    rows = [names, *([t if name == "text" else some_text(draw) for name in names] for t in texts)]
    if format == "unquoted-tsv":
        return None, "\n".join(map("\t".join, rows))
    csv.writer(file, quoting=draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])).writerows(rows)
    return None, file.getvalue().replace(",", draw.choice([",", ", "]))


def outcome(spans):
    skipped, texts, reading = SkippedRows(), [], base.Reading("text", len, skip_bad_rows=True)
    try:
        for span in spans:
            texts += [t for b in read_span(span, reading, skipped) for t in b.texts.strings()]
    except ValueError as error:
        return str(error)
    return texts, skipped.messages()


def no_scan(*arguments):
    *_, at, _stop, _out, _offsets, count = arguments
    return at, count, 0


@pytest.mark.parametrize("format", MODULES)
def test_random_files_whole_and_damaged(tmp_path, monkeypatch, format):
    draw, path = random.Random(0), tmp_path / "a"
    for _ in range(600):
        texts, content = some_file(format, draw)
        data = bytearray(content.encode())
        for _ in range(edits := draw.choice([0, 1, 5])):
            at = draw.randint(0, len(data))
            data[at : at + draw.randrange(2)] = draw.choice([b"", *NOISE])
        path.write_bytes(data)
        spans = [base.Span(str(path), format, len(data))]
        with monkeypatch.context() as patch:
            patch.setattr(MODULES[format], "_scan", no_scan)
            expected = outcome(spans)
        if texts is not None and not edits:
            assert expected == (texts, [])
        if MODULES[format] is not delimited and draw.random() < 0.5:
            spans = pieces.divide_by_size(spans[0], draw.randint(5, 200))
        with monkeypatch.context() as patch:
            patch.setattr(base, "BATCH_BYTES", draw.choice([7, 100, 9999]))
            assert outcome(spans) == expected, repr(data)


def test_ordinary_rows_never_get_to_the_parser(tmp_path, monkeypatch):
    row = {"id": -1.5e30, "meta": [{}, {"text": None}, True], "text": 'é😀\n"quoted" ' * 9}
    (tmp_path / "a").write_text(f"{json.dumps(row)}\r\n\n{json.dumps(row, ensure_ascii=False)}")
    monkeypatch.setattr(json_lines, "_parse", lambda *_: pytest.fail("the scanner stopped"))
    assert outcome([base.Span(str(tmp_path / "a"), "jsonl", 1)]) == ([row["text"]] * 2, [])
