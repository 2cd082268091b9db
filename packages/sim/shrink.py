"""Cuts a failing trace down until no step can go, by delta debugging."""

from collections import Counter
from collections.abc import Sequence

from .host import Host
from .run import Report, run
from .trace import Step, Trace

BUDGET_STEPS = 1_500_000
"""Shrinking stops once all its tries together have taken this many steps."""
_SETUP_STEPS = 30  # what starting and draining a world costs


class Shrinker:
    def __init__(self, failure: Report, host: Host) -> None:
        self.best = failure
        self._host = host
        self._budget = BUDGET_STEPS

    @property
    def _steps(self) -> Sequence[Step]:
        return self.best._trace.steps

    def shrink(self) -> Report:
        """A report of the same checker's violation, from the fewest and plainest steps found."""
        before = None
        while before != self.best._trace and self._budget > 0:
            before = self.best._trace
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
            while size and at < len(self._steps) and self._budget > 0:
                if not self._try_steps([*self._steps[:at], *self._steps[at + size :]]):
                    at += size

    def _simplify(self) -> None:
        for fewer in ({"servers": 1}, {"clients": max(1, self.best._trace.clients - 1)}):
            self._try(self.best._trace.model_copy(update=fewer))
        for at in range(len(self._steps)):
            for plain in ({"pick": 0}, {"kind": "Create", "pick": 0}, {"who": 0}):
                if at < len(steps := self._steps):
                    step = Step(**steps[at]._asdict() | plain)
                    self._try_steps([*steps[:at], step, *steps[at + 1 :]])

    def _try_steps(self, steps: Sequence[Step]) -> bool:
        return self._try(self.best._trace.with_steps(steps))

    def _try(self, trace: Trace) -> bool:
        if self._budget <= 0 or trace == self.best._trace:
            return False
        self._budget -= len(trace.steps) + _SETUP_STEPS
        report = run(trace, self._host)
        found, wanted = report.violation, self.best.violation
        if found and wanted and found.checker == wanted.checker:
            self.best = report
        return self.best is report
