"""`dotboard tune`: find the chunk size that suits some documents and questions."""

import json
import pkgutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table

from ..search.chart import draw_chart
from ..search.dataset import Dataset, read_dataset
from ..search.engine import Engine
from ..search.evaluation import BUDGET_LEN, TOP, Score, evaluate
from ..search.settings import Reranker
from ..search.tuning import MAX_GROWTH, SETTINGS, Advice, Setting, advise, paired_interval
from .options import AsJson, Languages, Model, Pooling, search_settings
from .terminal import literal, terminal

_MEASURES = {
    "recall_top": f"Recall in\ntop {TOP}",
    "recall_budget": f"Recall in\n{BUDGET_LEN:,} chars",
    "cut": "Answers\ncut",
    "not_found": "Not\nfound",
}
_GAIN = "{} with the reranker: {recall:.1%} ({gain:+.1%}, 95 % interval {low:+.1%} to {high:+.1%})"


def tune(
    dataset: Annotated[Path, typer.Argument(help="A folder with docs/ and questions.jsonl.")],
    max_growth: Annotated[
        float, typer.Option(help="The acceptable size of all chunks, over that of the documents.")
    ] = MAX_GROWTH,
    language: Languages = None,
    model: Model = None,
    pooling: Pooling = None,
    rerank: Annotated[
        str | None,
        typer.Option(
            metavar="MODULE:FUNCTION", help="Measure this reranker on the recommended setting."
        ),
    ] = None,
    show: Annotated[
        bool, typer.Option("--show", help="Show the chunks that each question retrieved.")
    ] = False,
    chart: Annotated[Path | None, typer.Option(help="Draw the result in this SVG file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Try chunk sizes on your documents and questions, and recommend one."""
    if chart and (chart.suffix.lower() != ".svg" or not chart.parent.is_dir()):
        raise typer.BadParameter("name a .svg file in a folder that exists", param_hint="--chart")
    settings = search_settings(language, model, pooling=pooling)
    reranking = replace(settings, rerank=_reranker(rerank)) if rerank else None
    data = read_dataset(dataset)
    scores = _score_all(data, Engine(settings), SETTINGS)
    advice = advise(scores, max_growth)
    gains = {}
    if reranking:
        [reranked] = _score_all(data, Engine(reranking), [advice.setting]).values()
        gains = _gains(reranked, scores[advice.setting])

    if as_json:
        report = _report(data, scores, advice, show)
        print(json.dumps(report | ({"reranked": gains} if gains else {}), indent=2))
    else:
        console = terminal()
        if show:
            _print_retrieved(console, data, scores[advice.setting])
        console.print(_table(data, scores, advice))
        console.print(_verdict(advice, max_growth), soft_wrap=True)
        for measure, gain in gains.items():
            console.print(
                _GAIN.format(_MEASURES[measure].replace("\n", " "), **gain), soft_wrap=True
            )
    if chart:
        chart.write_text(draw_chart(scores, advice.setting), encoding="utf-8")


def _reranker(name: str) -> Reranker:
    sys.path.append(str(Path.cwd()))  # a console script does not look there by itself
    try:
        function: Reranker = pkgutil.resolve_name(name)
    except (ValueError, ImportError, AttributeError) as error:
        raise typer.BadParameter(str(error), param_hint="--rerank") from error
    return function


def _gains(reranked: Score, plain: Score) -> dict[str, dict[str, float]]:
    gains = {}
    for measure in ("recall_top", "recall_budget"):
        recall = reranked.mean(measure)
        low, high = paired_interval(reranked.each(measure), plain.each(measure))
        gain = recall - plain.mean(measure)
        gains[measure] = {"recall": recall, "gain": gain, "low": low, "high": high}
    return gains


def _score_all(data: Dataset, engine: Engine, settings: Sequence[Setting]) -> dict[Setting, Score]:
    console = Console(stderr=True, highlight=False)
    scores = {}
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=len(settings) * (len(data.docs) + len(data.questions)))
        for number, setting in enumerate(settings, 1):
            doing = f"{number}/{len(settings)} {setting}"
            progress.update(task, description=doing)
            if not console.is_terminal:
                console.print(doing)
            scores[setting] = evaluate(data, setting.split, engine, lambda: progress.advance(task))
    return scores


def _report(
    data: Dataset, scores: dict[Setting, Score], advice: Advice, show: bool
) -> dict[str, object]:
    report: dict[str, object] = {
        "documents": len(data.docs),
        "questions": len(data.questions),
        "results": [
            setting._asdict()
            | {measure: score.mean(measure) for measure in _MEASURES}
            | {"chunks": score.chunks, "growth": score.growth}
            for setting, score in scores.items()
        ],
        "recommended": advice.setting._asdict(),
        "growth_is_acceptable": advice.growth_is_acceptable,
        "within_noise": [setting._asdict() for setting in advice.within_noise],
        "better_recall": [setting._asdict() for setting in advice.better_recall],
    }
    if show:
        outcomes = scores[advice.setting].outcomes
        report["retrieved"] = [
            {
                "question": question.text,
                **{measure: getattr(outcome, measure) for measure in _MEASURES},
                "chunks": [
                    {"doc": doc, "start": start, "end": end, "text": data.docs[doc][start:end]}
                    for doc, start, end in outcome.retrieved
                ],
            }
            for question, outcome in zip(data.questions, outcomes, strict=True)
        ]
    return report


def _print_retrieved(console: Console, data: Dataset, score: Score) -> None:
    for question, outcome in zip(data.questions, score.outcomes, strict=True):
        fault = ", cut by a boundary" if outcome.cut else ", not found" if outcome.not_found else ""
        console.print(literal(f"{question.text} (recall {outcome.recall_top:.0%}{fault})", "bold"))
        for rank, (doc, start, end) in enumerate(outcome.retrieved, 1):
            console.print(literal(f"── {rank} · {doc} {start}–{end}", "cyan"))
            console.print(literal(data.docs[doc][start:end].rstrip()), soft_wrap=True)
        console.print()


def _table(data: Dataset, scores: dict[Setting, Score], advice: Advice) -> Table:
    table = Table(
        Column("Size/overlap", no_wrap=True),
        *(Column(title, justify="right") for title in [*_MEASURES.values(), "Growth"]),
        title=f"Questions: {len(data.questions):,} · Documents: {len(data.docs):,}",
        box=box.SIMPLE_HEAD,
    )
    for setting, score in scores.items():
        shares = [f"{score.mean(measure):.1%}" for measure in _MEASURES]
        style = "bold green" if setting == advice.setting else None
        table.add_row(str(setting), *shares, f"{score.growth:.2f}", style=style)
    return table


def _verdict(advice: Advice, max_growth: float) -> str:
    if not advice.growth_is_acceptable:
        return f"Every setting grows by more than {max_growth}; {advice.setting} grows least."
    lines = [f"Recommended: {advice.setting}. None cuts fewer answers at a growth ≤ {max_growth}."]
    if advice.within_noise:
        lines.append(f"Its lead is within noise over: {', '.join(map(str, advice.within_noise))}.")
    if advice.better_recall:
        better = ", ".join(map(str, advice.better_recall))
        lines.append(f"In a prompt of {BUDGET_LEN:,} characters, these find more: {better}.")
    chunker, chunk_len, overlap = advice.setting
    if chunker == "structural":
        lines.append(f"To index with it: --chunk-len {chunk_len} --overlap {overlap}")
    else:
        lines.append("A board's index is always structural; plain is for your own split_text.")
    return "\n".join(lines)
