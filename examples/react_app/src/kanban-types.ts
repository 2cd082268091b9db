// The kinds of the board type kanban.
// `dotboard types` wrote this file, so do not edit it.
// biome-ignore-all format: `dotboard types --check` compares the text.

import * as dotboard from "dotboard";

export interface Card extends dotboard.TypedEntity {
  readonly title: string;
  readonly place: dotboard.Place;
  readonly assignee: string | null;
  readonly color: string;
  readonly blocked: boolean;
  readonly description: string;
  readonly labels: readonly string[];
  readonly due: string | null;
}

export const Card = dotboard.typedKind<Card, {
  create: {
    title: string;
    place: dotboard.Place;
    assignee?: string | null;
    color?: string;
    blocked?: boolean;
    labels?: readonly string[];
    due?: string | null;
  };
  write: {
    title?: string;
    place?: dotboard.Place;
    assignee?: string | null;
    color?: string;
    blocked?: boolean;
    due?: string | null;
  };
  splice: { description: string };
  add: { labels: string };
  remove: { labels: string };
}>("card");

export interface Item extends dotboard.TypedEntity {
  readonly text: string;
  readonly done: boolean;
  readonly place: dotboard.Place;
}

export const Item = dotboard.typedKind<Item, {
  create: { text: string; done?: boolean; place: dotboard.Place };
  write: { text?: string; done?: boolean; place?: dotboard.Place };
}>("item");

export interface Attachment extends dotboard.TypedEntity {
  readonly on: dotboard.Id;
  readonly file: dotboard.FileInfo;
}

export const Attachment = dotboard.typedKind<Attachment, {
  create: { on: dotboard.Id; file: dotboard.FileInfo };
  write: { file?: dotboard.FileInfo };
}>("attachment");

export interface Comment extends dotboard.TypedEntity {
  readonly on: dotboard.Id;
  readonly text: string;
}

export const Comment = dotboard.typedKind<Comment, {
  create: { on: dotboard.Id; text: string };
  write: { text?: string };
}>("comment");

export interface Reaction extends dotboard.TypedEntity {
  readonly on: dotboard.Id;
  readonly emoji: string;
  readonly active: boolean;
}

export const Reaction = dotboard.typedKind<Reaction, {
  create: { on: dotboard.Id; emoji: string; active?: boolean };
  write: { active?: boolean };
}>("reaction");
