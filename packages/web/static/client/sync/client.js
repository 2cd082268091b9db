/**
 * The client's side of docs/spec/protocol.md, as a state machine with no socket and no timer. It
 * has a `Doc`, an `Outbox` and an `UndoManager`. A `Connection` gives it frames, and takes its
 * frames and its events.
 */

import { isId, isName } from "../crdt/checks.js";
import { fieldDelta } from "../crdt/delta.js";
import { Doc } from "../crdt/doc.js";
import { textOf } from "../crdt/doc-text.js";
import { typeWith } from "../crdt/fields/index.js";
import { Operation } from "../crdt/operation.js";
import { perform } from "../crdt/perform.js";
import { DELETED } from "../crdt/schema.js";
import { Translation, versionOf } from "../crdt/translation.js";
import { startingWith, withColumns } from "../crdt/view.js";
import { InvalidOperation, Refused, Unacceptable } from "../errors.js";
import { LIMITS } from "../limits.js";
import { readSchema } from "../retro/layer.js";
import { digestOf, newActor } from "../tokens.js";
import { actorOf, copyOf, dotOf, same, sameItems } from "../values.js";
import { ActorIds, isSigning, needsOwnActor } from "./actor-ids.js";
import { checked, EXPOSED, restrictedIn } from "./exposure.js";
import { Outbox } from "./outbox.js";
import { Policy } from "./policy.js";
import {
  hasArrived,
  hasHadVote,
  inSendingOrder,
  isOutOfSight,
  lostOperations,
  unanswered,
  writersIn,
} from "./recovery.js";
import { lamportFor, publicLamport } from "./stamps.js";
import { withOwnReplaced } from "./superseding.js";
import { DROPPED, leftOverOperation, translatedRows } from "./translating.js";
import { asUndoOf, reverse, standaloneStep, stepOf, UndoManager } from "./undo.js";

/** @import { Plan } from "../crdt/fields/index.js" */
/** @import { Write } from "../crdt/operation.js" */
/** @import { Copy, OutboxStore, StoredOperation } from "../storage/outbox-store.js" */
/** @import { BoardEvent, Change, Clock, Delta, DoOptions, Doable, Id } from "../types.js" */
/** @import { Metadata, Params, Person, Refusal, Rejection, Reversal } from "../types.js" */
/** @import { SchemaData, Step as UpgradeStep, View } from "../types.js" */
/** @import { Purpose, Writing } from "./actor-ids.js" */
/** @import { Flag, Key, OperationRow, Transaction } from "./outbox.js" */
/** @import { Stack, Step } from "./undo.js" */

/** @typedef {{ token?: string, secret: string, name?: string, presence?: false }} Login */

/**
 * @typedef {object} OldCopy What the server had confirmed, before it may have lost some history.
 * @property {Doc} doc
 * @property {Metadata} metadata
 * @property {Map<string, boolean>} actors
 * @property {Map<string, string>} authors
 */

/** @typedef {{ steps: UpgradeStep[], doc: Doc }} Former What a welcome's snapshot has replaced. */

const LOGIN_LEN = 8;

/** What stands until the server or the stored copy says otherwise. @type {Metadata} */
const NO_METADATA = {
  user: null,
  role: "viewer",
  settings: {
    title: "",
    mode: "custom",
    columns: [],
    vote_limit: 0,
    show_authors: false,
    fields: [],
  },
  schema: { version: 1, name: "", kinds: {}, phases: [], allow: null, limits: [] },
  phase: null,
  timerEndsMs: null,
  timerPausedMs: null,
  current: null,
  archived: false,
  withheld: [],
  resume: null,
};

export class Client {
  metadata = { ...NO_METADATA };
  /** The board as the server has confirmed it. */
  confirmed = new Doc(readSchema(NO_METADATA.schema));
  actorIds = new ActorIds();
  /** What has happened since the connection last took these. @type {BoardEvent[]} */
  events = [];
  /** Whether the server has welcomed this client, and the client has caught up. */
  connected = false;
  /** @type {readonly Person[]} */
  people = [];
  /** Each actor's name, where the board shows authors. @type {Map<string, string>} */
  authors = new Map();
  /**
   * The `closing` message, if this connection has had one.
   * @type {Refusal & { retry: boolean } | null}
   */
  closing = null;
  /** What the others are told of this user, as it is on the wire. */
  presence = {
    /** @type {Id | null} */
    entity: null,
    /** JSON. @type {string | null} */
    data: null,
    /** @type {unknown[] | null} */
    caret: null,
  };
  /** How many votes stand in all, while a secret ballot hides them. @type {number | null} */
  ballots = null;
  /** How many people those votes are from. @type {number | null} */
  voters = null;
  /** How far the server's clock is ahead of this one. */
  skewMs = 0;
  /**
   * What this connection was last told of this user's presence, by type.
   * @type {Map<string, any>}
   */
  #told = new Map();
  /** @type {{ snapshot: boolean, history_lost: boolean, [more: string]: any } | null} */
  #welcome = null;
  /** @type {Delta[]} */
  #staged = [];
  /** What the user has lost since the last cursor. @type {Id[]} */
  #dropped = [];
  /** The start of a frame that comes in fragments. */
  #fragments = "";
  /**
   * Like `Outbox.actors`, for the actors that the server has not answered yet.
   * @type {Map<string, boolean>}
   */
  #unbound = new Map();
  /** The user's actors that the server has named since its welcome. @type {Set<string>} */
  #namedActors = new Set();
  /** The confirmed part of the public lamport. Null until it is needed. @type {number | null} */
  #confirmedLamport = null;
  /** The pending part of it. @type {number | null} */
  #pendingLamport = null;
  /** The answers to the start of a transaction. @type {Map<Id, Refusal | null>} */
  #answers = new Map();
  /** These are told as one event, when the transaction ends. @type {Set<Id>} */
  #openChanges = new Set();
  /** Set until the cursor after a welcome, if work may be lost. @type {OldCopy | null} */
  #beforeLoss = null;
  /** Then the stored copy is the older one, though a lost history may have left it a greater seq. */
  #hasUnsavedSnapshot = false;
  /** If the server has lost work, that must go out before all that was built on it. */
  #maySend = false;
  #questions = 0;
  /** The token of a ping that is not answered yet. @type {string | null} */
  #ping = null;
  /** The stored copy may lack some of the board, so the next connection asks for all of it. */
  #isPartial = false;
  #hasLoadedOutbox = false;
  #doc = new Doc(this.confirmed.schema);
  /** The confirmed board that `#doc` was built on. @type {Doc | null} */
  #base = null;
  /** The entities and votes in which `#doc` still has a withdrawn operation. @type {Set<Id>} */
  #withdrawn = new Set();
  /** @type {{ view: View<any>, bare: View<any>, columnIds: string[] } | null} */
  #shown = null;
  /**
   * Of the entities whose creation was refused, or that went with work on them pending.
   * @type {Map<Id, string>}
   */
  #absentKinds = new Map();
  #undo = new UndoManager();
  /** As the last status had it. @type {number | undefined} */
  #voteResets;
  #store;

  /** @param {OutboxStore | null} store @param {Copy | null} [copy] what to start from */
  constructor(store, copy) {
    this.#store = store;
    this.outbox = new Outbox(store);
    if (!copy) return;
    this.metadata = { ...copy.standing };
    this.confirmed = new Doc(readSchema(this.metadata.schema), [copy.state]);
    this.authors = new Map(copy.authors);
    this.outbox.actors = new Map(copy.actors);
    this.#isPartial = copy.isPartial ?? false;
    this.outbox.user = this.metadata.user ?? "";
    this.outbox.version = versionOf(this.metadata.steps);
    this.outbox.login = copy.login.slice(0, LOGIN_LEN);
    this.loadOutbox();
    this.events = [];
  }

  // What the board is now

  /**
   * The confirmed board with the pending operations. A join cannot be undone, so after a refusal
   * what the operation touched is built again, at the next use of this doc.
   */
  get doc() {
    const isNewBase = this.#base !== this.confirmed;
    if (isNewBase || this.#withdrawn.size) {
      this.#doc.reset(this.confirmed, isNewBase ? undefined : this.#withdrawn);
      this.#base = this.confirmed;
      this.#withdrawn.clear();
      for (const { operation } of this.outbox.pending) this.#doc.join(operation.delta);
    }
    return this.#doc;
  }

  /** The settings' columns come first, even if they are empty. */
  view() {
    const [bare, last] = [this.doc.view(), this.#shown];
    const columnIds = this.metadata.settings.columns.map(([id]) => id);
    const hasSameIds = last && sameItems(last.columnIds, columnIds);
    if (hasSameIds && last.bare === bare) return last.view;
    const columns =
      hasSameIds && last.bare.columns === bare.columns
        ? last.view.columns
        : startingWith(columnIds, bare.columns);
    this.#shown = { view: { ...bare, ...withColumns(columns) }, bare, columnIds };
    return this.#shown.view;
  }

  get policy() {
    const { settings, phase, role, archived } = this.metadata;
    return new Policy({
      settings,
      phase,
      role,
      archived,
      user: this.outbox.user,
      doc: this.doc,
      owns: this.owns,
      isHidden: this.isHidden,
    });
  }

  owns = (/** @type {Id} */ id) =>
    this.outbox.actors.has(actorOf(id)) || this.#unbound.has(actorOf(id));

  /** Whether the actor of this dot is known to carry its user's name. */
  #isSigned = (/** @type {Id} */ dot) => {
    const actor = actorOf(dot);
    return this.outbox.actors.get(actor) || this.#unbound.get(actor) || this.authors.has(actor);
  };

  /** Whether it is this user's, and nobody else can see it. */
  isHidden = (/** @type {Id} */ id) => {
    if (!this.#isBeforeReveal) return this.#isWithheld(id) && !this.#isBeingPublished(id);
    return this.#isWithheld(id) || (this.owns(id) && Boolean(this.doc.kindOf(id)?.private));
  };

  /**
   * Whether it is deleted, or below a public entity whose deletion the server has yet to get. Below
   * any other entity in the trash, the server keeps it hidden by itself.
   */
  #isThrownAway = (/** @type {Id} */ id) => {
    const { doc, confirmed } = this;
    const isNewInTrash = (/** @type {Id} */ to) =>
      doc.tree.position(to)?.isDeleted && !confirmed.tree.position(to)?.isDeleted;
    const isPublic = (/** @type {Id} */ to) => !this.isHidden(to);
    return doc.isDeleted(id) || doc.tree.needs(id).filter(isPublic).some(isNewInTrash);
  };

  #isHiddenOnServer = (/** @type {Id} */ id) => isHiddenOnServer(id, this.confirmed, this.metadata);

  get #isBeforeReveal() {
    return this.confirmed.schema.isBeforeReveal(this.metadata.phase);
  }

  /** @param {Id} id */
  #isWithheld(id) {
    return Boolean(this.outbox.find(id)?.isDraft) || this.metadata.withheld.includes(id);
  }

  /**
   * A pending operation that is no draft shows its entities, and what refers to them. An entity
   * that has been in the trash all along stays hidden, and so does what refers to it.
   * @param {Id} id
   */
  #isBeingPublished(id) {
    const published = this.outbox.pending.flatMap((row) => (row.isDraft ? [] : row.operation));
    const reached = new Set([id]);
    for (const last of reached) {
      const moves = (/** @type {Operation} */ { delta }) => delta[1][DELETED]?.[last];
      if (this.doc.isDeleted(last) && !published.some(moves)) return false;
      for (const target of this.doc.targetsOf(last).filter((to) => this.#isWithheld(to))) {
        reached.add(target);
      }
    }
    return published.some(({ subjects }) => subjects.some((one) => reached.has(one)));
  }

  /**
   * Why the rules, as this client knows them, forbid it now.
   * @param {Doable} params @param {unknown} [argument]
   * @returns {Refusal | null}
   */
  whyNot(params, argument) {
    try {
      return this.policy.check(this.#dryRun(params, argument));
    } catch (error) {
      if (error instanceof Unacceptable) return error.refusal;
      if (error instanceof InvalidOperation)
        return { reason: "invalid_shape", message: error.message };
      throw error;
    }
  }

  /** The operation, perhaps under another clock. @param {Doable} params @param {unknown} [argument] */
  #dryRun(params, argument) {
    return new Operation(perform(this.doc, params, this.#likelyClock(params), { argument }));
  }

  // Actors and stamps

  /**
   * An operation with its own dot and stamp, which has not been submitted. The clock depends on
   * what the operation touches, so it may have to be performed twice.
   * @param {Doable} params @param {DoOptions} [options]
   */
  #prepare(params, options, maySign = true) {
    const [{ doc }, likely] = [this, this.#likelyClock(params, maySign)];
    let operation = new Operation(perform(doc, params, likely, options));
    const [isDraft, purpose] = [this.policy.isDraft(operation), this.#purpose(operation, maySign)];
    const clock = doc.clock(this.actorIds.peek(purpose));
    if (operation.subjects.length && !operation.standalone) {
      clock.lamport = lamportFor(operation, doc, this.isHidden, isDraft ? 0 : this.#publicClock);
    }
    if (!same(clock, likely)) operation = new Operation(perform(doc, params, clock, options));
    return { operation, clock, purpose, isDraft };
  }

  /** @param {any} params @returns {Clock} */
  #likelyClock(params, maySign = true) {
    const { op, id, field } = params ?? {};
    /** @type {Purpose} */
    let purpose = maySign && this.metadata.settings.show_authors ? "signed" : "single";
    if (typeWith(op)?.standalone && isId(id) && isName(field)) {
      purpose = this.#typing(id, field, maySign);
    }
    return this.doc.clock(this.actorIds.peek(purpose));
  }

  /** @param {Operation} operation @param {boolean} maySign @returns {Purpose} */
  #purpose(operation, maySign) {
    const { standalone, subjects, writes, made } = operation;
    if (standalone) return this.#typing(writes[0].id, writes[0].field, maySign);
    if (!subjects.length) return "single";
    // Only its author can refer to a hidden entity, so a signed reference would name them too.
    const targets = operation.references(this.doc).map(({ value }) => value);
    const signs = maySign && this.#signs([...subjects, ...targets.filter(this.isHidden)]);
    if (needsOwnActor(operation, this.doc.schema)) return signs ? "signed_single" : "single";
    if (signs) return "signed";
    if (made || subjects.length > 1) return "single";
    return { id: subjects[0], phase: this.metadata.phase, isHidden: this.isHidden(subjects[0]) };
  }

  /** @param {Id} id @param {string} text @returns {Writing} */
  #typing(id, text, maySign = true) {
    const signed = maySign && this.#signs([id]);
    return { id, phase: this.metadata.phase, isHidden: this.isHidden(id), text, signed };
  }

  /**
   * Nobody signs a change of an anonymous entity. Its author's name would give them away, and
   * everybody else's would tell who it is not.
   * @param {Id[]} touched
   */
  #signs(touched) {
    const existing = touched.filter((id) => this.doc.entities.has(id));
    return this.metadata.settings.show_authors && existing.every(this.#isSigned);
  }

  /**
   * The keys of a run show that one person placed its items. So unsigned work makes a run only with
   * public work that is unanswered, and arrives with it.
   */
  continuesRun = (/** @type {Id} */ dot) => {
    const { anonymous, show_authors } = this.metadata.settings;
    if (this.#isBeforeReveal || anonymous || !this.owns(dot)) return false;
    return (show_authors && this.#isSigned(dot)) || this.outbox.find(dot)?.isDraft === false;
  };

  /** @param {Purpose} purpose */
  #flags(purpose, undo = false) {
    const signed = isSigning(purpose) && Boolean(this.metadata.settings.show_authors);
    return thoseSet({ signed, before_reveal: this.#isBeforeReveal, undo });
  }

  /** The greatest lamport of what everybody can see, and of what is pending and no draft. */
  get #publicClock() {
    const { confirmed } = this;
    if (!confirmed.schema.canHide) return this.doc.lamport;
    if (this.#confirmedLamport === null) {
      const state = confirmed.part(confirmed.entities.keys()).toJSON();
      this.#confirmedLamport = publicLamport(state, this.#isHiddenOnServer);
      this.#pendingLamport = null;
    }
    this.#pendingLamport ??= this.outbox.pending.reduce(raisedBy, 0);
    return Math.max(this.#confirmedLamport, this.#pendingLamport);
  }

  // Operations

  /** @param {Doable} params @param {DoOptions} [options] @returns {Change} */
  do(params, options) {
    const [{ doc }, maySign] = [this, !options?.anonymous];
    const { operation, clock, purpose, isDraft } = this.#prepare(params, options, maySign);
    const [isPrivate, flags] = [isDraft || this.#isBeforeReveal, this.#flags(purpose)];
    const {
      standalone,
      writes: [write],
    } = operation;
    if (!standalone) {
      const step = stepOf(operation, doc, this.owns);
      const replaced = operation.writes.flatMap(
        (one) => one.lattice.replaced?.(doc.cell(one.id, one.key), one.value) ?? [],
      );
      const signed = isSigning(purpose) && replaced.every(this.#isSigned);
      const change = this.#submit([operation], isDraft, purpose, flags);
      this.#undo.record(step && { ...step, private: isPrivate, signed });
      return change;
    }
    const plan = standalone.plan(
      write,
      doc.cell(write.id, write.key),
      /** @type {Params} */ (params),
      clock,
    );
    const extended = this.#extend(operation, isDraft, purpose);
    const change = extended ?? this.#submitPlan(write, plan, isDraft, purpose, flags);
    if (plan.memo) {
      const step = standaloneStep(change.id, write, plan.memo, purpose);
      this.#undo.record({ ...step, private: isPrivate });
    }
    return change;
  }

  /**
   * @param {Operation[]} operations @param {boolean} isDraft
   * @param {Purpose} purpose that of the first @param {Flag[]} flags
   */
  #submit(operations, isDraft, purpose, flags) {
    for (const one of operations) withOwnReplaced(one, this.doc, this.outbox, this.actorIds.used);
    this.#queue(operations, isDraft, flags);
    this.actorIds.advance(purpose);
    return changeOf(operations[0]);
  }

  /**
   * @param {Write} write @param {Plan} plan @param {boolean} isDraft
   * @param {Purpose} purpose @param {Flag[]} flags
   */
  #submitPlan({ id, key, lattice }, { payloads, counter }, isDraft, purpose, flags) {
    const operations = [...payloads.values()].map((one) => new Operation(fieldDelta(id, key, one)));
    this.#queue(operations, isDraft, flags);
    this.actorIds.advance(purpose, counter - this.actorIds.peek(purpose).counter);
    if (operations.length === 1) return changeOf(operations[0]);
    const whole = [...payloads.values()].reduce(
      (cell, one) => lattice.join(cell, one) ?? cell,
      undefined,
    );
    return { id: operations[0].dot, delta: fieldDelta(id, key, lattice.encode(whole)) };
  }

  /** @param {Operation[]} operations @param {boolean} isDraft @param {Flag[]} flags */
  #queue(operations, isDraft, flags) {
    const { doc } = this;
    this.outbox.add(operations, isDraft, flags);
    for (const operation of operations) this.#show(doc, { operation, isDraft, flags });
    this.#tellPending();
  }

  /**
   * An operation has become pending.
   * @param {Doc} doc which lacks it @param {Pick<OperationRow, "operation" | "isDraft" | "flags">} row
   */
  #show(doc, row) {
    this.#claimActor(row);
    if (this.#pendingLamport !== null) this.#pendingLamport = raisedBy(this.#pendingLamport, row);
    this.#changed(doc.join(row.operation.delta));
  }

  /** @param {Pick<OperationRow, "operation" | "flags">} row */
  #claimActor({ operation, flags }) {
    const actor = actorOf(operation.dot);
    if (!this.outbox.actors.has(actor)) this.#unbound.set(actor, flags.includes("signed"));
  }

  /** @param {Operation} operation @param {boolean} isDraft @param {Purpose} purpose */
  #extend(operation, isDraft, purpose) {
    const { doc } = this;
    const extended = this.outbox.extendLast(operation, isDraft);
    if (!extended) return null;
    this.actorIds.advance(purpose, extended.counters);
    this.#changed(doc.join(extended.added));
    return changeOf(extended.operation);
  }

  /** What would be lost if the tab closed now, oldest first. */
  notInStore() {
    return this.outbox.notInStore.map(({ operation }) => copyOf(operation.params(this.doc)));
  }

  /** @param {Id} id */
  dismiss(id) {
    if (this.outbox.dismiss(id)) this.#tellPending();
  }

  // Transactions

  /**
   * An exception takes the operations of `work` back. An inner transaction joins the outer one.
   * @template Result
   * @param {() => Result} work
   */
  transaction(work) {
    const [{ outbox }, isOutermost] = [this, !this.outbox.open];
    if (isOutermost) {
      outbox.begin();
      this.#undo.beginTransaction();
    }
    const kept = outbox.open?.length ?? 0;
    try {
      const result = work();
      if (isOutermost) outbox.commit();
      return result;
    } catch (error) {
      for (const { operation } of outbox.takeBack(kept).reverse()) {
        this.#withdraw(operation);
        this.#undo.dropOpen(operation.dot);
      }
      throw error;
    } finally {
      if (isOutermost) this.#endTransaction();
    }
  }

  #endTransaction() {
    const changed = this.#openChanges;
    [this.outbox.open, this.#openChanges] = [null, new Set()];
    this.#undo.endTransaction();
    this.#changed(changed);
    if (changed.size) this.#tellPending();
  }

  /** @param {string} what */
  #checkNoTransaction(what) {
    if (!this.outbox.open) return;
    throw new InvalidOperation(`${what} cannot be part of a transaction: do it afterwards`);
  }

  // Undo

  beginUndoStep() {
    return this.#undo.beginStep();
  }

  /** What `takeBack` would do. @param {Stack} from @returns {Reversal} */
  preview(from) {
    const next = this.#nextBack(from);
    if (!("group" in next)) return next;
    const { steps, params } = next;
    const message = steps.length > 1 ? `the ${steps.length} changes` : steps[0].what;
    return { params, ...(this.whyNot(sampleOf(params)) ?? { reason: null, message }) };
  }

  /** @param {Stack} from */
  #nextBack(from) {
    return this.#undo.next(
      from,
      this.doc,
      this.owns,
      (params) => this.#isBeforeReveal || (params ? this.#wouldBeDraft(params) : false),
    );
  }

  /** @param {Params} params */
  #wouldBeDraft(params) {
    return this.policy.isDraft(this.#dryRun(sampleOf(params)));
  }

  /** Undo, or with "undone" redo. @param {Stack} from */
  takeBack(from) {
    this.#checkNoTransaction(from === "done" ? "an undo" : "a redo");
    const next = this.#nextBack(from);
    if (!("group" in next)) return null;
    const work = () => next.steps.flatMap((step) => this.#takeStepBack(step) ?? []);
    const done = next.steps.length > 1 ? this.transaction(work) : work();
    const opposites = done.flatMap(({ undo }) => undo ?? []);
    this.#undo.takenBack(from, next.group, opposites);
    if (done.length === 1) return done[0].change;
    const deltas = done.map(({ change }) => change.delta);
    return { id: done[0].change.id, delta: new Doc(this.doc.schema, deltas).toJSON() };
  }

  /**
   * The change, and the step that it is. Null if nothing is left of the step.
   * @param {Step} step
   * @returns {{ change: Change, undo: Step | null } | null}
   */
  #takeStepBack(step) {
    const [{ doc }, maySign] = [this, Boolean(step.signed)];
    const back = reverse(step, doc, this.owns);
    if (!back.length) return null;
    const { clock, purpose, isDraft } = this.#prepare(sampleOf(back[0]), {}, maySign);
    if (step.standalone && step.purpose) {
      const [[write], writer] = [step.writes, this.actorIds.peek(step.purpose)];
      const plan = step.standalone.planUndo(write.memo, doc.cell(write.id, write.key), writer);
      const flags = this.#flags(step.purpose, true);
      const change = this.#submitPlan(write, plan, isDraft, step.purpose, flags);
      const undo = standaloneStep(change.id, write, plan.memo, step.purpose);
      return { change, undo: asUndoOf(undo, step) };
    }
    const flags = this.#flags(purpose, true);
    // A register holds one live value for each actor, so each further variant needs an actor of its
    // own. All are written on the same state, and the first gets the greatest stamp.
    const operations = back.map((params, at) => {
      const actor = at ? { actor: newActor(), counter: 1 } : clock;
      const lamport = clock.lamport + back.length - 1 - at;
      return new Operation(perform(doc, params, { ...actor, lamport }));
    });
    const undo = stepOf(operations[0], doc, this.owns);
    const change = this.#submit(operations, isDraft, purpose, flags);
    return { change, undo: undo && asUndoOf(undo, step) };
  }

  // Commands and questions

  /**
   * A command is sent again until it is answered, and the server applies it once.
   * @param {object} command
   */
  command(command) {
    this.#checkNoTransaction("a command");
    const dot = dotOf(this.actorIds.peek("command"));
    this.actorIds.advance("command");
    return this.outbox.request(dot, { type: "command", dot, command });
  }

  /** A question is answered after all that was done before it. @param {object} question */
  ask(question) {
    this.#checkNoTransaction("waiting for the server");
    const id = ++this.#questions;
    return this.outbox.request(id, { ...question, id });
  }

  // The store

  /**
   * Take up what other tabs, open or closed, have left in the store.
   * @param {boolean} [isUserHere] So nobody types in another tab, and what grew there can be taken.
   * @param {Former} [former] Given at a welcome, when no other tab can know a later type.
   */
  loadOutbox(isUserHere = !this.#hasLoadedOutbox, former) {
    if (!this.#store) return;
    this.#hasLoadedOutbox = true;
    const stored = this.#store.transactions(this.outbox.user);
    const { steps = [] } = this.metadata;
    const ids = new Set(stored.flat().map(({ id }) => id));
    for (const { id } of this.outbox.rejections) if (!ids.has(id)) this.dismiss(id);
    for (const all of stored) {
      const dots = all.map(({ id }) => id);
      if (dots.some((dot) => this.outbox.has(dot)) || (all[0].growing && !isUserHere)) continue;
      if (!(former || Translation.between(all[0].version ?? "", [], steps))) continue;
      const transaction = dots.length > 1 ? { dots } : undefined;
      for (const one of all) this.#load(one, transaction);
    }
    this.#translateOutbox(former ?? { steps, doc: this.confirmed });
    this.#putRecoveredFirst();
  }

  /** Give all operations today's names. @param {Former} former */
  #translateOutbox(former) {
    const [{ outbox, confirmed }, { steps = [] }] = [this, this.metadata];
    const results = translatedRows(outbox.unaccepted, former.steps, steps, confirmed, former.doc);
    /** @type {Map<OperationRow, Operation | null>} */
    const news = new Map();
    /** @type {OperationRow[]} */
    const leftOvers = [];
    const unfinished = new Set();
    for (const [row, { kept, bare, leftOver }] of results) {
      if (row.isDraft && !row.rejection && Translation.between(row.version, former.steps, steps)) {
        const sent = kept ? new Operation(kept).subjects : [];
        for (const id of row.operation.subjects) if (!sent.includes(id)) unfinished.add(id);
      }
      if (row.rejection && kept && !leftOver) {
        const operation = new Operation(bare ?? kept);
        row.rejection = { ...row.rejection, params: this.#paramsOfRefused(operation) };
        news.set(row, operation);
      } else if (!row.rejection) {
        news.set(row, kept && new Operation(kept));
        const operation =
          kept && leftOver && leftOverOperation(row.operation.dot, leftOver, outbox.version);
        if (!operation || outbox.has(operation.dot)) continue;
        const rejection = this.#reject(operation, DROPPED, row.flags);
        const alone = { flags: [], isDraft: false, transaction: undefined };
        leftOvers.push({ ...row, ...alone, stage: "refused", operation, rejection });
      }
    }
    if (!news.size) return;
    outbox.translate(news, leftOvers, (row) => this.#refuse(row, DROPPED));
    this.#withdrawn.clear();
    this.#doc.reset(confirmed);
    this.#base = confirmed;
    for (const row of outbox.pending) {
      // The rules may not let this user give a new entity the old default.
      const { bare } = results.get(row) ?? {};
      if (bare && this.policy.check(row.operation) && !this.policy.check(new Operation(bare))) {
        outbox.translate(new Map([[row, new Operation(bare)]]), [], () => {});
      }
      this.#changed(this.#doc.join(row.operation.delta));
    }
    for (const id of this.metadata.withheld) if (unfinished.has(id)) this.#finishDrafts(id);
    this.#tellPending();
  }

  /**
   * The server may wait for a draft that was dropped. So send one that changes nothing.
   * @param {Id} id
   */
  #finishDrafts(id) {
    if (this.#isBeforeReveal || !this.confirmed.entities.has(id) || this.doc.isDeleted(id)) return;
    const { operation, purpose } = this.#prepare({ op: "Restore", id }, undefined, false);
    try {
      this.#submit([operation], true, purpose, ["before_reveal"]);
    } catch {
      // The outbox has no room, so the entity stays private until its author changes it.
    }
  }

  /** Whether the copy and all that is pending have the names of this version. @param {string} version */
  #hasOnly(version) {
    return [this.outbox, ...this.outbox.pending].every((one) => one.version === version);
  }

  /** @param {StoredOperation} stored @param {Transaction | undefined} transaction */
  #load({ growing, ...held }, transaction) {
    const { delta, order, login, refusal, private: wasDraft, flags: known, version = "" } = held;
    if (growing) this.#store?.put(this.outbox.user, held);
    const operation = new Operation(delta);
    const isDraft = wasDraft ?? this.policy.isDraft(operation);
    /** @type {Flag[]} */
    const flags = known ?? (isDraft && this.#isBeforeReveal ? ["before_reveal"] : []);
    const row = { operation, order, login, version, isDraft, flags, transaction };
    if (refusal) {
      const rejection = this.#reject(operation, refusal, flags);
      this.outbox.insert({ ...row, stage: "refused", rejection });
    } else if (!this.doc.schema.isReadOnly(this.metadata.role) || login === this.outbox.login) {
      // A tab that was opened by a viewer's link would only get the other links' work refused.
      this.#show(this.doc, row);
      this.outbox.insert({ ...row, stage: "unsent", mayBeForgotten: true });
      this.#tellPending();
    }
  }

  /**
   * The stored copy, if another tab has got further into the board's log than this one.
   * @param {string} login
   * @returns {OldCopy | null}
   */
  #furtherCopy(login) {
    const { user, resume } = this.metadata;
    if (!resume || this.#hasUnsavedSnapshot) return null;
    try {
      const copy = this.#store?.copy(login);
      if (copy?.standing.user !== user || (copy.standing.resume?.[0] ?? 0) <= resume[0])
        return null;
      const { standing: metadata, state, actors, authors } = copy;
      const doc = new Doc(readSchema(metadata.schema), [state]);
      return { doc, metadata, actors: new Map(actors), authors: new Map(authors) };
    } catch {
      return null; // a damaged copy
    }
  }

  /**
   * An accepted operation leaves the store only now, so that a stored copy never lacks it. The
   * stored copy stays while it may be the last that holds some work.
   * @param {string | null} login null to store no copy
   */
  save(login) {
    if (!login || !this.metadata.resume) this.#store?.putCopy(null);
    else if (this.#beforeLoss) return;
    else if (!this.#isPartial && (this.connected || !this.#furtherCopy(login))) {
      const [authors, actors] = [[...this.authors], [...this.outbox.actors]];
      const state = textOf(this.confirmed);
      this.#store?.putCopy({ login, standing: this.metadata, authors, actors, state });
      this.#hasUnsavedSnapshot = false;
    }
    this.outbox.removeAccepted();
  }

  // Sending

  /** A connection has opened: this is its first frame. @param {Login} login */
  hello(login) {
    const digest = login.token ? digestOf(login.token) : "";
    // The server can tell of a loss only for the copy whose resume token it is given.
    this.#beforeLoss ??= this.#furtherCopy(digest);
    const { user, resume, copyRole: role } = this.#beforeLoss?.metadata ?? this.metadata;
    this.outbox.login = digest.slice(0, LOGIN_LEN);
    this.#maySend = !resume;
    this.outbox.rewind();
    this.closing = null;
    const hello = { type: "hello", version: LIMITS.PROTOCOL_VERSION, reads: LIMITS.READS };
    const snapshot = this.#isPartial || !resume || Boolean(this.#beforeLoss);
    return JSON.stringify([{ ...hello, ...login, user, resume, role, snapshot, compact: true }]);
  }

  /** A frame that the server answers, and that nobody waits for. */
  heartbeat() {
    return JSON.stringify([{ type: "sync", id: ++this.#questions }]);
  }

  *outgoing() {
    const token = this.#ping;
    this.#ping = null;
    // The answer needs a frame of its own, which passes any queue in the server.
    if (token) yield JSON.stringify([{ type: "pong", token }]);
    const take = () => this.#maySend && this.outbox.takeFrame(() => this.doc, this.#isThrownAway);
    for (let frame = take(); frame; frame = take()) yield frame;
    for (const [type, key] of PRESENCE_MESSAGES) {
      const value = this.presence[key];
      if (same(value, this.#told.get(type) ?? null)) continue;
      this.#told.set(type, value);
      yield JSON.stringify([{ type, [key]: value }]);
    }
  }

  disconnected() {
    this.outbox.disconnected();
    this.#welcome = this.#ping = null;
    this.#told.clear();
    this.#answers.clear();
    this.#fragments = "";
    [this.#staged, this.#dropped] = [[], []];
    if (!this.connected) return;
    this.connected = false;
    this.people = [];
    this.events.push({ kind: "connection", value: false });
  }

  // Receiving

  /** Types that a later server has added are passed over. @param {string} frame */
  receive(frame) {
    for (const message of JSON.parse(frame).map(expand))
      this.#handlers.get(message.type)?.(message);
  }

  /** @type {Record<string, (message: any) => unknown>} */
  #on = {
    fragment: ({ data, last }) => {
      const frame = this.#fragments + data;
      this.#fragments = last ? "" : frame;
      if (last) this.receive(frame);
    },
    delta: ({ delta }) => this.#staged.push(delta),
    drop: ({ ids }) => {
      this.#dropped = this.#dropped.concat(ids);
    },
    cursor: ({ resume }) => this.#advance(resume),
    ack: ({ dot }) => this.#answer(dot, null),
    done: ({ id }) => this.#settle(id, null),
    refused: ({ dot, id, reason, message }) => this.#answer(dot ?? id, { reason, message }),
    item: ({ id, item }) => this.outbox.addItem(id, item),
    welcome: (message) => {
      this.#welcome = message;
      this.skewMs = message.now_ms - Date.now();
      const { metadata, confirmed: doc } = this;
      if (message.history_lost) {
        const [actors, authors] = [new Map(this.outbox.actors), new Map(this.authors)];
        this.#beforeLoss ??= { doc, metadata: { ...metadata }, actors, authors };
      } else {
        // Work in other names waits for the snapshot, by which it is translated.
        this.#maySend = this.#hasOnly(versionOf((message.snapshot ? message : metadata).steps));
      }
      metadata.user = this.outbox.user = message.user;
      metadata.withheld = [];
      this.#confirmedLamport = null;
      this.#namedActors.clear();
      // On a resumed connection, the server names only the actors and the authors that are new.
      if (message.snapshot) this.authors.clear();
      for (const actor of message.actors) this.#bind(actor);
      this.#countBallots(null, null);
    },
    actor: ({ actor }) => this.#bind(actor),
    ballot: ({ cast, voters }) => this.#countBallots(cast, voters),
    authors: ({ names }) => {
      for (const [actor, name] of Object.entries(names)) this.authors.set(actor, name);
    },
    privacy: (message) => {
      const ids = new Set(message.ids);
      const others = this.metadata.withheld.filter((id) => !ids.has(id));
      this.metadata.withheld = message.private ? [...others, ...ids] : others;
      if (!message.private) this.#confirmedLamport = null;
      this.#changed(ids);
    },
    schema: ({ schema }) => {
      this.#setSchema(schema);
      // The upgrade may have brought the first private kind.
      if (this.#isBeforeReveal) this.authors.clear();
    },
    status: ({ settings, phase, timer_ends_ms, archived = false, ...more }) => {
      const { timer_paused_ms = null, current = null, vote_resets = 0 } = more;
      if (vote_resets !== (this.#voteResets ?? vote_resets)) this.#undo.forgetUnvotes();
      this.#voteResets = vote_resets;
      this.#setMetadata("settings", "settings", settings);
      if (phase !== this.metadata.phase) this.#confirmedLamport = null;
      this.#setMetadata("phase", "phase", phase);
      if (timer_paused_ms !== this.metadata.timerPausedMs) {
        Object.assign(this.metadata, {
          timerPausedMs: timer_paused_ms,
          timerEndsMs: timer_ends_ms,
        });
        this.events.push({ kind: "timer", value: timer_ends_ms });
      }
      this.#setMetadata("timerEndsMs", "timer", timer_ends_ms);
      this.#setMetadata("current", "current", current);
      this.#setMetadata("archived", "archived", archived);
      if (!settings.show_authors) this.authors.clear();
    },
    role: ({ role }) => this.#setMetadata("role", "role", role),
    presence: (message) => {
      const people = message.people.map(personOf);
      if (!same(people, this.people)) this.people = people;
      this.events.push({ kind: "presence", value: this.people });
    },
    ping: ({ token }) => {
      this.#ping = token;
    },
    closing: (message) => {
      this.closing = message;
    },
  };
  #handlers = new Map(Object.entries(this.#on));

  /** The server takes this actor for the user's. @param {string} actor */
  #bind(actor) {
    const { actors } = this.outbox;
    actors.set(actor, Boolean(this.#unbound.get(actor) || actors.get(actor)));
    this.#unbound.delete(actor);
    if (this.#welcome) this.#namedActors.add(actor);
  }

  /**
   * After a snapshot, keep the actors that the server has named, and those that still matter.
   *
   * A welcome names only the actors that have made something. If it leaves out such an actor, then
   * the user was erased, or another user has taken the actor since a backup was restored.
   */
  #pruneActors() {
    const [{ confirmed }, { actors }] = [this, this.outbox];
    const writers = writersIn(confirmed);
    for (const id of [...confirmed.entities.keys(), ...confirmed.votes.keys()]) {
      writers.delete(actorOf(id));
    }
    for (const actor of actors.keys()) {
      if (!this.#namedActors.has(actor) && !writers.has(actor)) actors.delete(actor);
    }
    for (const row of this.outbox.pending) this.#claimActor(row);
  }

  /** @param {number | null} cast @param {number | null} voters */
  #countBallots(cast, voters) {
    if (cast === this.ballots && voters === this.voters) return;
    [this.ballots, this.voters] = [cast, voters];
    this.events.push({ kind: "ballot", value: cast });
  }

  /** @param {keyof Metadata} key @param {any} kind @param {any} value */
  #setMetadata(key, kind, value) {
    if (same(this.metadata[key], value)) return;
    Object.assign(this.metadata, { [key]: value });
    this.events.push({ kind, value });
  }

  /** @param {SchemaData} data */
  #setSchema(data) {
    if (same(data, this.confirmed.schema.data)) return;
    this.confirmed = this.confirmed.copy(readSchema(data));
    this.#confirmedLamport = null;
    this.#setMetadata("schema", "schema", data);
  }

  /** @param {UpgradeStep[] | undefined} steps */
  #setSteps(steps) {
    if (versionOf(steps) === this.outbox.version) return;
    this.metadata.steps = steps;
    this.outbox.version = versionOf(steps);
    this.#undo.clear();
    this.actorIds.startAgain();
    this.presence.caret = null;
  }

  /**
   * Deltas are joined only when their cursor comes, so the state always matches the resume token.
   * @param {Metadata["resume"]} resume
   */
  #advance(resume) {
    const [deltas, dropped, welcome] = [this.#staged, this.#dropped, this.#welcome];
    [this.#staged, this.#dropped, this.#welcome] = [[], [], null];
    if (welcome?.history_lost) this.events.push({ kind: "history_lost", value: this.view() });
    // Undo would bring back what the board has forgotten.
    if (welcome?.forgotten) this.#undo.clear();
    const [own, further] = [this.metadata.steps ?? [], this.#beforeLoss?.metadata.steps ?? []];
    const former = { steps: further.length > own.length ? further : own, doc: this.confirmed };
    const lost = welcome?.history_lost ? this.#beforeLoss : null;
    // The rules of a type that had other names cannot be tried on today's operations.
    const isRenamed = lost && versionOf(lost.metadata.steps) !== versionOf(welcome?.steps);
    const restricted = new Set(isRenamed ? [lost.doc, this.doc].flatMap(restrictedIn) : []);
    if (welcome) this.#setSchema(welcome.schema);
    if (welcome?.snapshot) {
      this.#replace(deltas);
      this.#setSteps(welcome.steps);
      this.#translateOutbox(former);
    } else {
      const changed = deltas.flatMap((delta) => [...this.#confirm(delta)]);
      this.#changed(new Set(changed.concat(this.#drop(dropped))));
    }
    this.metadata.resume = resume;
    if (this.confirmed.schema.isRestricted) this.metadata.copyRole = this.metadata.role;
    else delete this.metadata.copyRole;
    if (!welcome) return;
    if (lost) this.#recover(lost, new Map(Object.entries(welcome.answered ?? {})), restricted);
    this.#beforeLoss = null;
    this.loadOutbox(undefined, former);
    this.connected = this.#maySend = true;
    this.events.push({ kind: "connection", value: true });
  }

  /**
   * Send the user's work again that the server has lost. It is stored before the old copy goes.
   * @param {OldCopy} old @param {Map<string, number>} answered each actor's last counter
   * @param {Set<Id>} restricted No work on these entities is sent.
   */
  #recover(old, answered, restricted) {
    const [{ confirmed, outbox }, { steps = [] }] = [this, old.metadata];
    const translation = Translation.between(versionOf(steps), steps, this.metadata.steps ?? []);
    const copy = translation?.steps.length
      ? new Doc(confirmed.schema, [translation.state(old.doc.toJSON())])
      : old.doc;
    this.#undo.clear();
    this.actorIds.startAgain();
    const makers = new Set([...confirmed.entities.keys(), ...confirmed.votes.keys()].map(actorOf));
    const own = [...old.actors.keys()].filter((one) => !makers.has(one) || outbox.actors.has(one));
    // What another tab has rebuilt is built anew, since that tab's copy may have held less.
    const pending = outbox.pending.filter(({ flags }) => !flags.includes("recovered"));
    const dots = pending.map(({ operation }) => operation.dot);
    const lost = lostOperations(copy, confirmed, own, dots).filter(
      (operation) => !isOutOfSight(operation, answered, confirmed),
    );
    const waiting = unanswered(pending, answered);
    const judged = checked(inSendingOrder(lost, copy), copy, confirmed, waiting, restricted);
    for (const [operation] of judged.slice(0, lost.length)) {
      const { dot, subjects } = operation;
      if (outbox.isRefused(dot)) continue;
      const wasHidden = subjects.some((id) => isHiddenOnServer(id, old.doc, old.metadata));
      // A backup may be from before the reveal.
      const isDraft = wasHidden || (this.#isBeforeReveal && this.policy.isDraft(operation));
      const wasSigned = old.actors.get(actorOf(dot)) || old.authors.has(actorOf(dot));
      const signed = subjects.length > 0 && wasSigned;
      const flags = thoseSet({ signed, before_reveal: isDraft, recovered: true });
      const [{ doc }, row] = [this, { operation, isDraft, flags }];
      outbox.addRecovered(row);
      this.#show(doc, row);
    }
    for (const [{ dot, subjects }, isSafe] of judged) {
      const row = !isSafe && outbox.find(dot);
      if (!row) continue;
      this.#noteKinds(subjects, copy);
      this.#refuse(row, EXPOSED);
    }
    outbox.removeAccepted();
    this.#base = null;
    if (lost.length) this.#tellPending();
    this.#putRecoveredFirst();
  }

  #putRecoveredFirst() {
    const rows = this.outbox.pending.filter(({ flags }) => flags.includes("recovered"));
    const operations = rows.map(({ operation }) => operation);
    if (operations.length) this.outbox.putFirst(inSendingOrder(operations, this.doc));
  }

  /**
   * Another tab or device may have rebuilt the same work from a different copy.
   * @param {OperationRow} row @param {Refusal} refusal
   */
  #wasRecoveredElsewhere({ flags, operation }, { reason }) {
    const isRepeat = flags.includes("recovered") && ["dot_reused", "stale_dot"].includes(reason);
    return isRepeat && hasArrived(operation, this.confirmed);
  }

  /** @param {Delta} delta */
  #confirm(delta) {
    const changed = this.doc.join(delta);
    this.confirmed.join(delta);
    if (this.#confirmedLamport !== null) {
      const lamport = publicLamport(delta, this.#isHiddenOnServer);
      this.#confirmedLamport = Math.max(this.#confirmedLamport, lamport);
    }
    return changed;
  }

  /**
   * The user may no longer read these. Gives the entities that leave the view.
   * @param {Id[]} ids
   */
  #drop(ids) {
    if (!ids.length) return [];
    const { doc, confirmed } = this;
    const gone = ids.filter((id) => doc.entities.has(id));
    this.#forget(gone, confirmed);
    confirmed.discard(ids);
    for (const id of ids) this.#withdrawn.add(id);
    const authors = new Set([...confirmed.entities.keys()].map(actorOf));
    for (const actor of this.authors.keys()) if (!authors.has(actor)) this.authors.delete(actor);
    return gone;
  }

  /**
   * These entities of `old` are gone. The server will refuse what is pending on them.
   * @param {Id[]} ids @param {Doc} old
   */
  #forget(ids, old) {
    const gone = new Set(ids);
    this.#undo.forgetEntities(gone);
    const pending = this.outbox.pending.flatMap(({ operation }) => operation.subjects);
    this.#noteKinds(
      pending.filter((id) => gone.has(id)),
      old,
    );
  }

  /** @param {Id[]} ids @param {Doc} old */
  #noteKinds(ids, old) {
    for (const id of ids) {
      const kind = old.kindName(id);
      if (kind) this.#absentKinds.set(id, kind);
    }
  }

  /** Start again from a snapshot. What is pending survives. @param {Delta[]} pages */
  #replace(pages) {
    const before = this.confirmed;
    this.confirmed = new Doc(before.schema, pages);
    [this.#confirmedLamport, this.#isPartial] = [null, false];
    this.#hasUnsavedSnapshot = true;
    this.#pruneActors();
    const gone = [...before.entities.keys()].filter((id) => !this.confirmed.entities.has(id));
    this.#forget(gone, before);
    for (const row of this.outbox.pending) row.mayBeForgotten = true;
    this.#changed(new Set([...before.entities.keys(), ...this.confirmed.entities.keys()]));
  }

  /**
   * A transaction stays pending until all its answers are here, so that it is resent whole.
   * @param {Key} key @param {Refusal | null} refusal
   */
  #answer(key, refusal) {
    const row = this.outbox.find(key);
    if (!row?.transaction) {
      this.#settle(key, refusal);
      return;
    }
    this.#answers.set(row.operation.dot, refusal);
    if (row.flags.includes("more")) return;
    for (const answer of this.#answers) this.#settle(...answer);
    this.#answers.clear();
  }

  /**
   * The server has sent an accepted operation's delta before its answer, unless the user could no
   * longer read its entity.
   * @param {Key} key @param {Refusal | null} refusal
   */
  #settle(key, refusal) {
    this.outbox.settleRequest(key, refusal && new Refused(refusal.reason, refusal.message));
    const row = this.outbox.find(key);
    if (row && refusal && !this.#wasRecoveredElsewhere(row, refusal)) this.#refuse(row, refusal);
    else if (row) {
      this.outbox.accept(row);
      this.#claimActor(row);
      this.#bind(actorOf(row.operation.dot));
      const unread = this.#unread(row.operation);
      this.#undo.forgetEntities(unread);
      if (row.mayBeForgotten || unread.size) this.#withdraw(row.operation);
    }
    if (row) this.#tellPending();
    if (!refusal || typeof key !== "string" || this.outbox.actors.has(actorOf(key))) return;
    // After a restored backup forgot whose an actor was, another user can have taken it.
    this.#unbound.delete(actorOf(key));
    if (!this.actorIds.used.has(actorOf(key))) return;
    this.actorIds.startAgain();
    this.#undo.forgetStandalone();
  }

  /** What an accepted operation is about, and the server has not sent. @param {Operation} operation */
  #unread({ dot, subjects, unvote }) {
    const { confirmed } = this;
    const ids = subjects.length ? subjects : [unvote ?? dot];
    const isSent = (/** @type {Id} */ id) =>
      confirmed.entities.has(id) || hasHadVote(confirmed, id);
    return new Set(confirmed.schema.isRestricted ? ids.filter((id) => !isSent(id)) : []);
  }

  /**
   * The writes that need a refused one will be refused too, so they share its rejection.
   * @param {OperationRow} row @param {Refusal} refusal
   */
  #refuse(row, refusal) {
    const stored = (/** @type {OperationRow} */ { operation }) =>
      this.#store?.operation(this.outbox.user, operation.dot);
    // Another tab's rejection may hold typing that this tab has never seen, so that one stays. The
    // dependents that it lacks are still in the store, and get a rejection of their own.
    const held = row.operation.standalone && stored(row);
    const dependents = this.outbox
      .dependentsOf(row.operation, !held?.refusal)
      .filter((one) => !(held?.refusal && stored(one)));
    const all = [row, ...dependents].map(({ operation }) => operation);
    for (const { dot } of all) this.#undo.forget(dot);
    let [operation] = all;
    this.#withdraw(operation);
    if (held?.refusal) operation = new Operation(held.delta);
    else if (operation.standalone) {
      const [{ id, key, dot }] = operation.writes;
      const payloads = all.map(({ writes }) => writes[0].payload);
      const joined = operation.standalone.joinRefused(dot, payloads, this.confirmed.cell(id, key));
      operation = new Operation(fieldDelta(id, key, joined));
    }
    this.outbox.refuse(row, dependents, operation, this.#reject(operation, refusal, row.flags));
  }

  /** Stop showing an operation that is no longer pending. @param {Operation} operation */
  #withdraw({ dot, subjects, voteFor, unvote }) {
    for (const id of [...subjects, unvote ?? dot]) this.#withdrawn.add(id);
    this.#pendingLamport = null;
    const target = voteFor ?? (unvote && this.confirmed.votes.get(unvote));
    this.#changed(new Set(target ? [target] : subjects));
  }

  /**
   * @param {Operation} operation @param {Refusal} refusal @param {Flag[]} flags
   * @returns {Rejection}
   */
  #reject(operation, refusal, flags) {
    const [id, params] = [operation.dot, this.#paramsOfRefused(operation)];
    const rejection = { id, params, ...refusal, signed: flags.includes("signed") };
    this.events.push({ kind: "rejection", value: rejection });
    return rejection;
  }

  /** @param {Operation} operation */
  #paramsOfRefused(operation) {
    const [{ dot, made }, { confirmed }] = [operation, this];
    if (made) this.#absentKinds.set(dot, made);
    // An upgrade may have renamed the kind of an absent entity.
    const kindName = (/** @type {Id} */ entity) =>
      confirmed.kindOf(entity)?.name ??
      confirmed.schema.kinds.get(this.#absentKinds.get(entity) ?? "")?.name;
    return copyOf(operation.completed(confirmed).params({ schema: confirmed.schema, kindName }));
  }

  /** @param {Set<Id>} ids */
  #changed(ids) {
    if (this.outbox.open) for (const id of ids) this.#openChanges.add(id);
    else if (ids.size) this.events.push({ kind: "change", value: ids });
  }

  #tellPending() {
    if (this.outbox.open) return;
    this.events.push({ kind: "pending", value: this.outbox.pendingCount });
  }
}

/** Each message's type, and the key of `presence` that it holds. */
const PRESENCE_MESSAGES = /** @type {const} */ ([
  ["editing", "entity"],
  ["share", "data"],
  ["caret", "caret"],
]);

/** @param {Partial<Record<Flag, boolean>>} flags */
const thoseSet = (flags) => /** @type {Flag[]} */ (Object.keys(flags)).filter((one) => flags[one]);

/**
 * Whether a confirmed entity is hidden, whatever is pending.
 * @param {Id} id @param {Doc} confirmed @param {Metadata} metadata
 */
function isHiddenOnServer(id, confirmed, { phase, withheld }) {
  const isPrivate = confirmed.schema.isBeforeReveal(phase) && confirmed.kindOf(id)?.private;
  return isPrivate || withheld.includes(id);
}

/** @type {(most: number, row: Pick<OperationRow, "operation" | "isDraft">) => number} */
const raisedBy = (most, { operation, isDraft }) =>
  isDraft ? most : Math.max(most, publicLamport(operation.delta));

/** The caller may change what it is given. @type {(operation: Operation) => Change} */
const changeOf = ({ dot, delta }) => ({ id: dot, delta: copyOf(delta) });

/**
 * The undo of a standalone write cannot be performed as it reads.
 * @type {(params: Params) => Params}
 */
const sampleOf = (params) => typeWith(params.op)?.standalone?.sample(params) ?? params;

/** What another client shares is text that nobody has checked. @param {any} attendee */
function personOf({ data = "null", carets = [], ...person }) {
  person.carets = carets.map((/** @type {any} */ [id, field, ...ends]) =>
    ends.map((/** @type {Id | null} */ after) => [id, field, after]),
  );
  try {
    return { ...person, data: JSON.parse(data) };
  } catch {
    return { ...person, data: null };
  }
}

/** A server sends its two commonest messages as arrays. @param {any} message */
function expand(message) {
  if (!Array.isArray(message)) return message;
  if (message.length === 2) return { type: "cursor", resume: message };
  const [field, target, lamport, actor, counter, value, covered] = message;
  const id = typeof target === "number" ? `${actor}:${target}` : target;
  const register = [[[lamport, actor, counter, value]], covered];
  return { type: "delta", delta: [{}, { [field]: { [id]: register } }, {}, {}] };
}
