"""What reviews in the workbench gain, by the order in which the texts are shown.

    python benchmarks/reviews.py MODEL [--orders page random] [--seeds 0 1 2] [--reviews 50 100 200]

MODEL was trained on no more than the first 1,000 e-commerce titles. The other training titles are the collection, and
their gold labels stand for the reviewer. The model goes on training on the first reviews, as it does on the page.
The order is chosen on dev, and test is only reported.
"""

import random
import tempfile
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

from timing import command_line, examples, print_header, print_row

from lexbert import load
from lexbert.corpora.examples import Example
from lexbert.evaluation.doubt import doubt
from lexbert.evaluation.predictions import predict, tag_examples
from lexbert.evaluation.scoring import score
from lexbert.files.json_lines import to_json
from lexbert.tagging_entities import Entity
from lexbert.train import train

TRAINED_ON = 1000

ORDERS: dict[str, Callable[[Sequence[Entity]], float]] = {"page": doubt, "random": lambda _: 0}


def in_order(pool: Sequence[Example], found: Sequence[Sequence[Entity]], order: str, seed: int) -> list[Example]:
    """Ties are in random order."""
    shuffled = random.Random(seed).sample(range(len(pool)), len(pool))
    return [pool[index] for index in sorted(shuffled, key=lambda index: -ORDERS[order](found[index]))]


def f1(model: Path, splits: Sequence[Sequence[Example]]) -> list[float]:
    pair = load(model)
    return [100 * score([example.entities for example in split], predict(*pair, split))["f1"] for split in splits]


def f1_after(reviews: Sequence[Example], model: Path, splits: Sequence[Sequence[Example]], seed: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        file, output = Path(folder, "reviews.jsonl"), Path(folder, "model")
        file.write_text("".join(to_json(review.to_record()) for review in reviews), "utf-8")
        train(train=file, output=output, start=model, seed=seed)
        return f1(output, splits)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--orders", nargs="+", choices=ORDERS, default=list(ORDERS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--reviews", nargs="+", type=int, default=[50, 100, 200])
    arguments = parser.parse_args()
    splits = [examples(arguments.corpora, "ecommerce", split) for split in ("dev", "test")]
    # The workbench keeps one review for each text. A title of dev or test would not be new to the model afterwards.
    scored = {example.text for split in splits for example in split}
    titles = examples(arguments.corpora, "ecommerce", "train")[TRAINED_ON:]
    pool = list({example.text: example for example in titles if example.text not in scored}.values())
    found = tag_examples(*load(arguments.model), pool)
    print_header("Order", "Seed", "Reviews", "Their characters", "Their entities", "Dev F1", "Test F1")
    print_row("", "", 0, 0, 0, *(f"{value:.2f}" for value in f1(arguments.model, splits)))
    for seed, count, order in product(arguments.seeds, arguments.reviews, arguments.orders):
        reviews = in_order(pool, found, order, seed)[:count]
        sizes = sum(len(review.text) for review in reviews), sum(len(review.entities) for review in reviews)
        scores = f1_after(reviews, arguments.model, splits, seed=seed)
        print_row(order, seed, count, *sizes, *(f"{value:.2f}" for value in scores))


if __name__ == "__main__":
    main()
