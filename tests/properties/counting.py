"""The oracle of the limit counts: it counts a whole view before and after each operation."""

from collections import Counter
from dataclasses import replace

from dotboard.crdt import State, materialize, merge
from dotboard.crdt.doc import Doc
from dotboard.crdt.state import ids_in
from dotboard.schema import AtMost
from tests.crdt.planner import PLANNER
from tests.properties.budget import planner_histories

PLANNER_LIMITS = [
    AtMost(1, "task", column="doing"),
    AtMost(0, "task", column="done"),
    AtMost(1, "task", per=["user", "size"]),
    AtMost(2, "epic"),
]


def author_of(id):
    return id.split(":")[0]


def counts(state, schema, visible):
    found = Counter()
    for entity in materialize(state, schema=schema).entities.values():
        for limit in set(schema.limits):
            is_counted = entity.kind == limit.kind and limit.column in (None, entity.column)
            if is_counted and visible(entity.id):
                values = entity.values | {"user": author_of(entity.id)}
                if None not in (bucket := [values[name] for name in limit.per]):
                    found[limit, *bucket] += 1
    return found


def verdicts_of_the_limit_counts(history, schema, unseen):
    """It must agree with a count of the whole board, as steps arrive and as some are taken back."""

    def visible(id):
        return author_of(id) != unseen

    doc, verdicts = Doc(State(), schema), []
    for at, step in enumerate(history.steps):
        before = counts(doc.state, schema, visible)
        after = counts(merge(doc.state, step.delta), schema, visible)
        worse = {key[0] for key, count in after.items() if count > max(before[key], key[0].n)}

        if at:  # so that the counts are made from a board that has something on it
            verdict = doc.limit_counts(author_of).exceeded(step.delta, step.clock.actor, visible)
            assert verdict in (worse or {None})
            verdicts.append(verdict)
        base = doc.copy()
        doc.join(step.delta)
        if at % 7 == 6:
            doc.limit_counts(author_of).exceeded(State(), "ann", visible)
            doc.revert(ids_in(step.delta), base)
    return verdicts


def verdicts_on_the_planner(limit):
    schema = replace(PLANNER, limits=[limit])
    return {
        verdict
        for history in planner_histories()
        for unseen in ("", "bob")
        for verdict in verdicts_of_the_limit_counts(history, schema, unseen)
    }
