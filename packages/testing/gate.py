"""Runs the laws over generated histories, and reports the smallest one that breaks a law."""

from collections import Counter
from collections.abc import Callable, Mapping

import hypothesis
from hypothesis import HealthCheck, Phase, given
from hypothesis.strategies import SearchStrategy

from ..crdt import InvalidOperation, View
from ..errors import DotboardError
from ..schema import RETRO, Schema
from .history import History, histories, name_of
from .laws import LAWS, Broken, keeping
from .strategies import NO_ID, Operations, Perform


class LawViolation(DotboardError, AssertionError):
    """`law` does not hold on `history`, which is as small as it could be made."""

    def __init__(self, law: str, history: History, detail: str) -> None:
        super().__init__(law, history, detail)
        self.law, self.history = law, history

    def __str__(self) -> str:
        what = "invariant" if self.law == "invariant" else f"{self.law} law"
        return f"the {what} is broken: {self.args[2]}\n{self.history!r}"


def check_laws(
    operations: Operations | None = None,
    *,
    schema: Schema = RETRO,
    invariant: Callable[[View], object] | None = None,
    settings: hypothesis.settings | None = None,
) -> None:
    """Run the five laws on the built-in operations that apply to `schema`, and on `operations`.

    `operations` maps each pure function `(state, params, clock) -> delta` to a strategy for its
    params. `invariant` is given views of the board, and raises if one is wrong. `settings`
    defaults to the current Hypothesis profile. Raises `LawViolation`.
    """
    if not (invariant is None or callable(invariant)):
        raise InvalidOperation("invariant must be a function that takes a view")
    laws = LAWS if invariant is None else {**LAWS, "invariant": keeping(invariant)}
    check(laws, {} if operations is None else operations, settings, schema)


def check(
    laws: Mapping[str, Callable[[History], None]],
    operations: Operations,
    settings: hypothesis.settings | None,
    schema: Schema = RETRO,
) -> None:
    if not isinstance(operations, Mapping) or not all(
        callable(perform) and isinstance(params, SearchStrategy)
        for perform, params in operations.items()
    ):
        raise InvalidOperation("operations must map each function to a strategy for its params")
    unchecked: dict[Perform, Counter[str]] = {perform: Counter() for perform in operations}
    phases = (settings or hypothesis.settings()).phases

    @hypothesis.settings(
        settings,
        deadline=None,
        # Hypothesis's explain phase would point at this package's lines, and not at the user's.
        phases=[phase for phase in phases if phase is not Phase.explain],
        report_multiple_bugs=False,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(histories(operations, schema=schema))
    def laws_hold(history: History) -> None:
        nonlocal laws
        for step in history.steps:
            unchecked.pop(step.perform, None)
        for perform, reason in history.refusals:
            if perform in unchecked:
                unchecked[perform][reason] += 1
        for name, law in laws.items():
            try:
                law(history)
            except (Broken, InvalidOperation) as broken:
                laws = {name: law}  # shrink by this law alone, which is several times quicker
                raise LawViolation(name, history, str(broken)) from broken.__cause__

    laws_hold()
    if unchecked:
        lines = [_why_unchecked(perform, reasons) for perform, reasons in unchecked.items()]
        lines.append(f"The board's type was {schema.name}, with kinds {', '.join(schema.kinds)}.")
        raise InvalidOperation("\n".join([*lines, "To check another type, pass it as `schema=`."]))


def _why_unchecked(perform: Perform, reasons: Counter[str]) -> str:
    """Any history may be too short for `ids` to find a target, so other reasons say more."""
    name = name_of(perform)
    if not reasons:
        return f"{name} was never drawn, and so went unchecked: raise `max_examples`"
    telling = [reason for reason, _ in reasons.most_common() if NO_ID not in reason]
    why = "; ".join(telling[:3]) or "`ids` never found an entity of the kinds that it was given"
    return f"{name} refused all params, and so went unchecked: {why}"
