// The kinds of the board type shapes.
// `dotboard types` wrote this file, so do not edit it.
// biome-ignore-all format: `dotboard types --check` compares the text.

import * as dotboard from "dotboard";

export interface Shape extends dotboard.TypedEntity {
  readonly place: dotboard.Place;
  readonly at: dotboard.Point;
  readonly color: string;
}

export const Shape = dotboard.typedKind<Shape, {
  create: { place: dotboard.Place; at: dotboard.Point; color?: string };
  write: { place?: dotboard.Place; at?: dotboard.Point; color?: string };
}>("shape");
