"""What each profile stresses, and the rare paths that it exists to reach."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..protocol.settings import Mode
from ..schema import Schema
from .checkers.coverage import ACCESS_CAUSES
from .generators.choices import PhaseChoices
from .generators.values import LONG
from .steps.misbehaving import MISBEHAVIOURS

# A rate is the number of such steps for every 100 operations. The seed scales each up or down.
TRAFFIC = {"exchange": 6, "save": 3, "send": 8, "deliver": 8, "work": 6, "receive": 12}
USUAL: Mapping[str, float] = (
    TRAFFIC
    | {"connect": 8, "poll": 2, "notice": 0.5, "facilitate": 4}
    | {"undo": 3, "redo": 2, "dismiss": 1, "set_editing": 1, "sync": 0.5}
    | {"share": 0.5, "move_caret": 0.5, "authorize": 4}
    | {"SetPhase": 0.1, "StartTimer": 0.05, "StopTimer": 0.05, "Configure": 0.3, "ResetVotes": 0.1}
    | {"PauseTimer": 0.05, "SetCurrent": 0.1, "SignIn": 0.1}
    | {"Grant": 0.2, "AddInvite": 0.3, "RevokeInvites": 0.03, "DeleteBoard": 0.05}
    | {"cut": 1, "lose_ack": 0.4, "reload": 0.3, "swap_outbox": 0.1, "compact_outbox": 0.1}
    | {"open_editor": 3, "save_editor": 3, "edit_conflict": 0.3, "fail_disk": 0.1, "mend_disk": 2}
    | {"type_and_undo": 0.1, "snapshot": 0.3, "crash": 0.15, "fail_commit": 0.15}
)

UNDER_READ_RULES: Mapping[str, float] = {"change_access": 10, "work_unaware": 1, "change_role": 0.5}
"""These steps come in every profile, if the board begins with rules to read."""

WHOLE_BOARD = (
    *("reload", "swap_outbox", "compact_outbox", "read_history", "paste"),
    *(
        "fill_replay_buffer",
        "probe_replay_buffer",
        "upgrade",
        "migrate",
        "forget_history",
        "erase_user",
        "late_rewrite",
    ),
    *("forget_unanswered", "erase_brought_back", "snapshot", "crash", "fail_commit", "restore"),
)
"""The cost of these steps grows with the board, so a long run has no more than a short one."""

_BUSY = {kind: rate * 2.5 for kind, rate in TRAFFIC.items()}
_FAULTY = (
    _BUSY
    | {"connect": 25, "poll": 6, "notice": 2, "cut": 3, "lose_ack": 3, "sync": 10, "paste": 0.6}
    | {"reload": 2, "swap_outbox": 1, "snapshot": 2, "crash": 1, "fail_commit": 2, "restore": 0.4}
    | {"fail_disk": 1, "mend_disk": 4, "upgrade": 1}
)
_FORGETTING = {"forget_history": 1, "erase_user": 1, "late_rewrite": 2}
_HOST = {"authorize": 15, "fail_hook": 1, "mend_hook": 8, "archive": 0.5} | _FORGETTING
_MISBEHAVIOURS = [misbehaviour.__name__ for misbehaviour in MISBEHAVIOURS]
_REFUSALS = ("invalid_shape", "too_large", "forbidden", "stale_dot", "dot_reused", "invalid_stamp")
_OF_VARIANTS = (
    *("concurrent_texts", "edit_in_trash", "editor_overtaken"),
    *("conflict_settled_twice", "conflict_brought_back"),
)
_OF_VOTES = (
    *("refused.vote_limit", "refused.not_own_vote", "vote_reset"),
    *("sealed_vote", "ballot_opened", "twin_vote", "swapped_vote"),
)
_OF_SPLICES = (
    *("splice", "removed_twice", "keystroke_joined", "undo_of_typing", "splice_refused"),
    "all_edits_undone",
)
_OF_ACCESS = (
    *(f"access_{way}.{cause}" for way in ("gained", "lost") for cause in ACCESS_CAUSES),
    *("access_lost_offline", "access_lost_with_work", "access_regained", "twin_unreadable"),
)


@dataclass(frozen=True)
class Profile:
    must_reach: tuple[str, ...]
    rates: Mapping[str, float] = field(default_factory=dict)
    """The rates that differ from `USUAL`."""
    modes: tuple[Mode, ...] = ("retro", "retro", "open")
    """The built-in types that the seed picks from, in a run that is given no schema."""
    servers: tuple[int, ...] = (1, 2)
    focus: tuple[int, ...] = (4, 16)
    collect: tuple[float, float] = (0.1, 0.4)
    """The least and the greatest share of the operations that come in the first phase."""
    favours: tuple[str, ...] = ()
    """Half of the operations are among these, where the phase allows them. The board stays
    longest in the phase that allows most of them."""
    secret_ballots: float = 0.3
    """The share of the runs that start with a secret ballot."""
    hooks: float = 0
    """The chance that a run's `authorize` is async, and the chance that it has a `validate`."""
    thresholds: Mapping[str, int] = field(default_factory=dict)
    """Small values for those thresholds that the seed leaves at their usual size."""
    has_idle_viewer: bool = False
    """Whether a run whose `idle_refusals` is small begins with a viewer who reaches it."""
    twin: bool = False
    """Whether each run is made a second time with other secrets. See `non_interference.py`.

    On a board that begins with rules to read, that is done in every profile.
    """
    draws_rules: bool = False
    """Whether a built-in type that the seed picks is given random roles and rules to read."""

    def paths_for(self, schema: Schema | None) -> list[str]:
        """Those of its rare paths that a board of this type can reach."""
        return [path for path in self.must_reach if not schema or _can_reach(schema, path)]


def _can_reach(schema: Schema, path: str) -> bool:
    by_phase = [PhaseChoices(schema, phase) for phase in schema.phases or (None,)]
    kinds, texts = schema.kinds, by_phase[0].texts
    voting = [any(intent.verb == "vote" for intent in choices.allowed) for choices in by_phase]
    match path:
        case "revealed" | "withheld" | "restored_after_reveal" | "undo_stopped_at_reveal":
            return schema.private_phase is not None
        case "swapped_draft" | "delete_across_reveal":
            return schema.private_phase is not None
        case "own_role_accepted":
            return any(set(rule.roles or ()) & set(schema.roles) for rule in schema.allow or ())
        case _ if path in _OF_ACCESS:
            return False  # Whether a type's rules allow that cannot be told from their form.
        case "stepped_back":
            return len(schema.phases) > 2
        case "erased_words_were_brought_back":
            return any(texts.values()) and schema.allow is None
        case "withdrawn_after_reveal" | "twin_secret" | "refused_draft_withheld":
            return any(kind.private and texts[name] for name, kind in kinds.items())
        case "hidden_by_reference":
            return any(
                kinds[target].private
                for kind in kinds.values()
                for field in kind.fields.values()
                for target in field.type.target_kinds
            )
        case "refers_to_new":
            return any(a.field in kinds[a.kind].references for m in by_phase for a in m.allowed)
        case _ if path in _OF_VOTES:
            return any(voting)
        case "refused.wrong_phase" | "ballot_paused":
            return any(voting) and not all(voting[1:])
        case "tail_end_found" | "split_parcel":
            return any(max_len > LONG for fields in texts.values() for max_len in fields.values())
        case _ if path in _OF_SPLICES:
            return any(a.field in kinds[a.kind].texts for m in by_phase for a in m.allowed)
        case _ if path in _OF_VARIANTS:
            return any(kinds[k].fields[name].keeps_variants for k in texts for name in texts[k])
    return True


PROFILES = {
    "default": Profile(
        ("revealed", "resend", "lost_ack", "reload_with_outbox", "undo", "redo"),
        servers=(1,),
    ),
    "conflicts": Profile(
        (
            *_OF_VARIANTS,
            *("stamp_tie", "undo", "redo", "undo_of_parts", "several_entities", "refers_to_new"),
        ),
        rates=_BUSY
        | {"undo": 12, "redo": 4, "cut": 3, "open_editor": 10, "save_editor": 10}
        | {"edit_conflict": 3, "upgrade": 0.5},
        modes=("open",),
        focus=(1, 2, 4),
        favours=("Write", "Write", "Together", "Delete", "Restore", "Move"),
    ),
    "transactions": Profile(
        (
            *("transaction_accepted", "transaction_rolled_back", "transaction_taken_back"),
            *("undo_of_several_steps", "redo_of_several_steps"),
        ),
        rates=_FAULTY
        | {"transact": 40, "fail_transaction": 5, "group_for_undo": 10, "undo": 25, "redo": 15}
        | {"paste": 0.1, "authorize": 15, "read_history": 0.5}
        | {"forget_history": 0.2, "erase_user": 0.2, "late_rewrite": 1},
        hooks=0.3,
    ),
    "chaos": Profile(
        (
            *("history_lost", "lost_commit_race", "closed.revoked", "old_outbox"),
            *("refused.dot_reused", "invite_closed", "invite_renewed", "new_invite_taken"),
        ),
        rates=_FAULTY
        | dict.fromkeys(_MISBEHAVIOURS, 0.4)
        | {"reuse_dot": 1.5, "Grant": 2, "AddInvite": 1, "read_history": 0.3}
        | _HOST
        | {"forget_history": 0.2, "erase_user": 0.2, "archive": 0.2},
        hooks=0.3,
        has_idle_viewer=True,
    ),
    "reveal": Profile(
        (
            *("revealed", "withheld", "restored_after_reveal", "history_read", "snapshot_sent"),
            *("undo_stopped_at_reveal", "withdrawn_after_reveal", "twin_secret", "twin_agreed"),
            *("hidden_by_reference", "swapped_draft", "delete_across_reveal", "stepped_back"),
            *("refused_draft_withheld", "authors_toggled", "named_beside_anonymous"),
            *("columns_edited", "column_removed"),
        ),
        rates=_BUSY
        | {
            "probe_hidden": 2,
            "read_history": 1,
            "set_editing": 5,
            "poll": 6,
            "Configure": 3,
            "paste": 0.3,
        }
        | {"reload": 1, "swap_outbox": 2, "snapshot": 2, "crash": 1, "connect": 20}
        | {"probe_replay_buffer": 2, "undo": 8, "refer_to_hidden": 2, "upgrade": 0.3},
        modes=("retro",),
        collect=(0.3, 0.7),
        favours=("Create", "Create", "Write", "Together", "Delete", "Delete", "Restore"),
        twin=True,
    ),
    "votes": Profile(
        (*_OF_VOTES, "refused.wrong_phase", "ballot_paused", "twin_agreed", "tail_end_found"),
        thresholds={"unvotes_at_once": 1},
        rates=_BUSY
        | {
            "ResetVotes": 1.5,
            "step_back": 1.5,
            "Configure": 1.5,
            "lose_ack": 2,
            "snapshot": 2,
            "crash": 1,
        }
        | {
            "probe_replay_buffer": 1,
            "fill_replay_buffer": 1,
            "read_history": 0.5,
            "swap_outbox": 1,
        },
        secret_ballots=0.7,
        collect=(0.05, 0.15),
        favours=("Vote", "Vote", "Vote", "Unvote", "Unvote"),
        twin=True,
    ),
    "faults": Profile(
        (
            *("crash_before_commit", "crash_after_commit", "failed_commit", "failed_commit_landed"),
            *("late_commit", "lost_commit_race", "opened_from_snapshot", "history_lost"),
            *("late_frame", "lost_ack", "resend", "old_outbox", "tail_sent", "split_parcel"),
            *("sent_unsaved", "disk_mended", "upgraded", "work_sent_again"),
        ),
        rates=_FAULTY | {"notice": 6, "cut": 6, "swap_outbox": 2, "sync": 20, "poll": 2},
        servers=(1, 2, 2),
    ),
    "hostile": Profile(
        tuple(f"refused.{r}" for r in (*_REFUSALS, "unjustified_supersede", "unknown_target")),
        rates=_BUSY
        | dict.fromkeys(_MISBEHAVIOURS, 3)
        | {"Grant": 1, "SetPhase": 1, "DeleteBoard": 1},
        has_idle_viewer=True,
    ),
    "host": Profile(
        (
            *("some_verdicts", "all_verdicts", "try_later", "validate_refused", "refused.archived"),
            *("history_forgotten", "user_erased", "late_rewrite", "resend_after_rewrite"),
            "erased_words_were_brought_back",
        ),
        rates=_BUSY
        | _HOST
        | {"connect": 30, "poll": 4, "lose_ack": 5, "reload": 1, "swap_outbox": 1, "undo": 8}
        | {"snapshot": 3, "crash": 0.5, "fail_commit": 0.5, "read_history": 2, "Grant": 1}
        | {"reuse_dot": 2, "borrow_actor": 1, "share": 2, "forget_unanswered": 0.8}
        | {"erase_brought_back": 1.5, "authorize": 40},
        servers=(1, 2, 2),
        hooks=0.7,
    ),
    "typing": Profile(
        _OF_SPLICES,
        rates=_BUSY
        | {
            "undo": 12,
            "redo": 5,
            "move_caret": 6,
            "type_and_undo": 2,
            "splice_falsely": 1,
            "read_history": 1,
        }
        | {"connect": 25, "cut": 3, "lose_ack": 2, "reload": 1, "Grant": 1, "Configure": 1}
        | {"snapshot": 1, "forget_history": 0.3, "erase_user": 0.4, "archive": 0.3},
        modes=("retro", "open", "kanban"),
        focus=(1, 2),
        favours=("Splice",),
    ),
    "upgrades": Profile(
        ("migrated", "late_work_translated", "late_work_given_back", "late_write_left_out"),
        rates=_FAULTY
        | {"migrate": 1, "migrate_unaware": 3, "transact": 5, "paste": 0.1, "read_history": 1}
        | {"forget_history": 0.2, "erase_user": 0.4, "connect": 40, "swap_outbox": 0.3},
        modes=("retro", "open", "kanban", "kanban"),
    ),
    "access": Profile(
        (*_OF_ACCESS, "own_role_accepted", "twin_agreed"),
        rates=_FAULTY
        | {"change_access": 25, "work_unaware": 3, "change_role": 4, "Grant": 1.5, "upgrade": 3}
        | {"transact": 10, "probe_hidden": 2, "refer_to_hidden": 1, "read_history": 3}
        | {"set_editing": 4, "move_caret": 3, "undo": 8, "restore": 0.8, "paste": 0.2}
        | {"exchange": 50, "connect": 50, "crash": 0.5, "fail_commit": 0.5, "sync": 2}
        | {"forget_history": 0.1, "erase_user": 0.1, "late_rewrite": 1},
        modes=("retro", "open", "kanban"),
        hooks=0.2,
        draws_rules=True,
    ),
}
