"""Times greedy_tokenizer beside its peers on any text files, checks the ids, and prints ratios."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks import corpus_job, interfaces, one_offs, serial_share, training
from benchmarks.report import Result, draw_chart, print_tables

SECTIONS = {
    "interfaces": interfaces.run_interfaces,
    "mocks": interfaces.run_mocks,
    "one-offs": one_offs.run,
    "serial-share": serial_share.run,
    "corpus": corpus_job.run,
    "training": training.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="UTF-8 text")
    parser.add_argument("--gt", metavar="PYTHON", help="has tokenizers-gt")
    parser.add_argument("--tokenizers-1", metavar="PYTHON", help="has tokenizers 1")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument(
        "--vocabularies",
        nargs="+",
        choices=interfaces.VOCABULARIES,
        default=interfaces.VOCABULARIES,
    )
    parser.add_argument("--mocks", nargs="+", choices=interfaces.MOCKS, default=interfaces.MOCKS)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3, help="the median counts")
    parser.add_argument("--only", default="", help="just the rows whose name matches this regex")
    parser.add_argument("--json", type=Path, help="write every measurement here")
    parser.add_argument("--chart", type=Path, help="draw the ratios here")
    args = parser.parse_args()
    if "interfaces" in args.sections and not args.gt:
        parser.error("the section interfaces needs --gt")
    if {"interfaces", "mocks"}.intersection(args.sections) and not args.tokenizers_1:
        parser.error("the sections interfaces and mocks need --tokenizers-1")

    results: list[Result] = []
    with tempfile.TemporaryDirectory() as scratch:
        for section in args.sections:
            for result in SECTIONS[section](args, Path(scratch)):
                result.log()
                results.append(result)
    print_tables(results)
    if args.json:
        args.json.write_text(json.dumps([vars(result) for result in results], indent=1))
    if args.chart:
        draw_chart(results, args.chart)


if __name__ == "__main__":
    main()
