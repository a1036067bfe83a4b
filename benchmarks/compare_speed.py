"""The size and tagging speed of models, relative to the first. A boundary model's time includes its parser's.

    python benchmarks/compare_speed.py LABELLED_FILE MODEL MODEL ...

Each tags the file's first 60 sentences on one thread, warm. Times are CPU times.
"""

import argparse
import time
from pathlib import Path

import torch

from lexbert.checkpoints import load
from lexbert.sources import read_examples
from lexbert.tagging import tag


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("models", nargs="+", type=Path)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    texts = [example.text for example in read_examples(arguments.file)[:60]]
    times = []
    for folder in arguments.models:
        model, tokenizer = load(folder)
        tag(model, tokenizer, texts[:2])
        start = time.process_time()
        tag(model, tokenizer, texts)
        times.append(time.process_time() - start)
        megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        size = f"{model.num_parameters() / 1e6:.1f} million parameters, {megabytes:.0f} MB"
        print(f"{folder.name}: {size}, {times[0] / times[-1]:.1f} times the speed")


if __name__ == "__main__":
    main()
