"""Cuts a failing trace down until no step can go, by delta debugging."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from .nodes.host import Host
from .run import Report, run
from .trace import Step, Trace

TIME_LIMIT_S = 60


def shrunk(
    report: Report,
    host: Host,
    limit_s: float = TIME_LIMIT_S,
    on_progress: Callable[[int], None] = lambda steps: None,
) -> Report:
    """The report with the shortest failing trace that was found. Its counts stay those of the run.

    No try starts after `limit_s`. After each try, `on_progress` is told how many steps are left.
    """
    if report.ok:
        return report
    least = _Shrinker(report, host, monotonic() + limit_s, on_progress).shrink()
    return replace(report, violation=least.violation, trace=least.trace)


class _OutOfTime(Exception):
    pass


class _Shrinker:
    def __init__(
        self, failure: Report, host: Host, deadline_s: float, on_progress: Callable[[int], None]
    ) -> None:
        self.best = failure
        self._host, self._deadline_s, self._on_progress = host, deadline_s, on_progress

    @property
    def _steps(self) -> Sequence[Step]:
        return self.best.trace.steps

    def shrink(self) -> Report:
        """A report of the same checker's violation, from the fewest and plainest steps found."""
        before = None
        with suppress(_OutOfTime):
            while before != self.best.trace:
                before = self.best.trace
                self._drop_kinds()
                self._drop_spans()
                self._simplify()
        return self.best

    def _drop_kinds(self) -> None:
        """The commonest kinds come first, since dropping one makes every later try shorter."""
        for kind, _ in Counter(step.kind for step in self._steps).most_common():
            self._try_steps([step for step in self._steps if step.kind != kind])

    def _drop_spans(self) -> None:
        size = len(self._steps)
        while size:
            size, at = size // 2, 0
            while size and at < len(self._steps):
                if not self._try_steps([*self._steps[:at], *self._steps[at + size :]]):
                    at += size

    def _simplify(self) -> None:
        for fewer in ({"servers": 1}, {"clients": max(1, self.best.trace.clients - 1)}):
            self._try(self.best.trace.model_copy(update=fewer))
        for at in range(len(self._steps)):
            for plain in ({"pick": 0}, {"kind": "Create", "pick": 0}, {"who": 0}):
                if at < len(steps := self._steps):
                    step = Step(**steps[at]._asdict() | plain)
                    self._try_steps([*steps[:at], step, *steps[at + 1 :]])

    def _try_steps(self, steps: Sequence[Step]) -> bool:
        return self._try(self.best.trace.with_steps(steps))

    def _try(self, trace: Trace) -> bool:
        if trace == self.best.trace:
            return False
        if monotonic() >= self._deadline_s:
            raise _OutOfTime
        report = run(trace, self._host)
        found, wanted = report.violation, self.best.violation
        if found and wanted and found.checker == wanted.checker:
            self.best = report
        self._on_progress(len(self._steps))
        return self.best is report
