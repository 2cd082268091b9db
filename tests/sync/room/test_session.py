"""A session's messages are decided in order, and no faster than its rate limit allows."""

from itertools import count

from dotboard.crdt import Replica, ops
from dotboard.protocol.frames import encode_frames
from dotboard.store.reading import run_job
from dotboard.sync.policy.identity import Identity, from_host

HELLO = {"type": "hello", "version": 1, "reads": 2}


class Rate:
    def __init__(self, is_open):
        self.is_open, self.cost = is_open, 0

    def is_due(self):
        return self.is_open

    def charge(self, cost):
        self.cost += cost


def creation(replica):
    made = replica.do(ops.CreateAction("Cache the build"))
    return {"type": "op", "dot": made.id, "delta": made.delta}


def join(table, rate, *messages):
    [frame] = encode_frames([HELLO, *messages])
    table.server.join("line", HELLO, from_host(Identity("ann")), rate, frame)
    table.settle()


def test_a_new_actor_costs_its_user_more_than_a_known_one(open_table):
    rate, replica, costs = Rate(is_open=True), Replica("ann"), []
    join(open_table, rate)

    for _ in range(2):
        rate.cost = 0
        open_table.server.receive("line", encode_frames([creation(replica)])[0])
        open_table.settle()
        costs.append(rate.cost)

    assert costs == [2, 1]


def test_what_comes_in_the_hellos_frame_waits_for_the_rate(open_table):
    rate = Rate(is_open=False)

    join(open_table, rate, creation(Replica("ann")))
    assert not open_table.owner.view().entities
    rate.is_open = True
    open_table.server.wake("line")
    open_table.settle()

    assert (list(open_table.owner.view().entities), rate.cost) == (["ann:1"], 3)


def test_no_message_overtakes_one_that_there_was_no_time_for(open_table):
    ann, room, asked = open_table.seat("ann"), open_table.server, count(1)
    made = [ann.do(ops.CreateAction(f"Action {n}")).id for n in range(20)]
    ann.speak()

    while room.has_work:
        if job := room.step(0, lambda: next(asked) % 7 == 0):
            room.finish(run_job(open_table.store, "b", job))

    assert [record.dot for record in open_table.log[1:]] == made
    assert room.decided == {"accepted": 20}
