"""Recall of each chunker under one index, at 800 characters with 120 of overlap.

python benchmarks/retrieval.py DATASET... [--model NAME] [--rerank NAME] [--against DIR]

--rerank names a cross-encoder, and needs: pip install sentence-transformers
"""

import argparse
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from chunker_peers import CHUNK_LEN, OVERLAP, PEERS, as_chunker
from other_release import module_of

from dotboard.search import SearchSettings
from dotboard.search.dataset import read_dataset
from dotboard.search.engine import Engine
from dotboard.search.evaluation import Score, evaluate
from dotboard.search.tuning import Setting, paired_interval
from dotboard.text import split_markdown

CHUNKERS = {
    "split_markdown": split_markdown,
    "split_text": Setting("plain", CHUNK_LEN, OVERLAP).split,
    **{name: as_chunker(name) for name in PEERS},
}


def cross_encoder(name):
    import torch
    from sentence_transformers import CrossEncoder

    torch.set_num_threads(1)
    model = CrossEncoder(name)
    return lambda query, texts: model.predict([(query, text) for text in texts])


def trial_of_release(folder):
    load = partial(module_of, folder)
    engine = load("search.engine").Engine(load("search").SearchSettings())
    chunker = load("text").split_markdown
    return partial(load("search.evaluation").evaluate, chunker=chunker, engine=engine)


def trial(chunker=split_markdown, **settings):
    return partial(evaluate, chunker=chunker, engine=Engine(SearchSettings(**settings)))


def overlaps(dataset, chunker):
    """For each chunk that continues a section, whether it repeats some of the one before."""
    return [
        after.start < before.end
        for text in dataset.docs.values()
        for before, after in pairwise(chunker(text))
        if before.section == after.section
    ]


def pooled(scores):
    outcomes = [outcome for score in scores for outcome in score.outcomes]
    return Score(outcomes, sum(s.chunks for s in scores), max(s.growth for s in scores))


def versus(ours, theirs, measure):
    low, high = paired_interval(ours.each(measure), theirs.each(measure))
    return f"{50 * (low + high):+.1f} [{100 * low:+.1f}, {100 * high:+.1f}]"


def report(title, datasets, scores):
    ours = scores["split_markdown"]
    print(f"\n{title}: {len(ours.outcomes)} questions")
    print(f"{'':33} top 5  2,000 ch    cut  growth  overlap")
    for name, chunker in CHUNKERS.items():
        score, repeats = scores[name], [o for data in datasets for o in overlaps(data, chunker)]
        print(
            f"{name:32}{score.mean('recall_top'):7.1%}{score.mean('recall_budget'):10.1%}"
            f"{score.mean('cut'):7.1%}{score.growth:8.3f}{fmean(repeats or [0]):9.1%}"
        )
    for measure in ("recall_top", "recall_budget"):
        best = max(PEERS, key=lambda name: scores[name].mean(measure))
        print(f"{measure}, ours minus the best peer ({best}):", versus(ours, scores[best], measure))
        for name, score in scores.items():
            if name not in CHUNKERS:
                print(f"  {name} {score.mean(measure):.1%}:", versus(score, ours, measure))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--model", help="also measure what this embedding model adds")
    parser.add_argument("--rerank", help="also measure what this cross-encoder adds")
    parser.add_argument("--against", help="also measure the release checked out in this folder")
    arguments = parser.parse_args()

    trials = {name: trial(chunker) for name, chunker in CHUNKERS.items()}
    if arguments.model:
        trials["with the model"] = trial(model=arguments.model)
    if arguments.rerank:
        trials["with the reranker"] = trial(rerank=cross_encoder(arguments.rerank))
    if arguments.against:
        trials["the other release"] = trial_of_release(arguments.against)
    datasets, results = [read_dataset(path) for path in arguments.datasets], []
    for path, dataset in zip(arguments.datasets, datasets, strict=True):
        results.append({name: run(dataset) for name, run in trials.items()})
        report(path.name, [dataset], results[-1])
    together = {name: pooled([scores[name] for scores in results]) for name in trials}
    report("All together, with the greatest growth", datasets, together)
