"""The same as `greedy-tokenizer publish`."""

import sys

from greedy_tokenizer.cli.app import main

if __name__ == "__main__":
    sys.exit(main(["publish", *sys.argv[1:]]))
