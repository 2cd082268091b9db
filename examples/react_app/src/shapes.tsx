import type { Board, Entity, Id } from "dotboard";
import { useBoard, useChildren, useEntity } from "dotboard/react";
import { memo, type PointerEvent, useRef } from "react";
import { Shape } from "./shapes-types";

type Props = { board: Board<Entity> };

/** The board's first column is the canvas, and its order says which shape is on top. */
export function Shapes({ board }: Props) {
  const canvas = useBoard(board, () => board.settings.columns[0][0]);
  const shapes = useChildren(board, canvas, Shape);
  const add = () => board.do(Shape.create({ place: board.place(canvas), at: [0, 0] }));
  return (
    <>
      <button type="button" onClick={add}>
        Add a shape
      </button>
      <main>
        {shapes.map((id) => (
          <Square key={id} board={board} id={id} />
        ))}
      </main>
    </>
  );
}

/** It reads its own shape, so a move renders only it. `memo` spares it when the list changes. */
const Square = memo(function Square({ board, id }: Props & { id: Id }) {
  const shape = useEntity(board, id, Shape);
  const drag = useRef<{ x: number; y: number; endUndoStep: () => void }>(null);
  if (!shape) return null;
  const [left, top] = shape.at;

  const grab = ({ currentTarget, pointerId, pageX, pageY }: PointerEvent) => {
    currentTarget.setPointerCapture(pointerId);
    drag.current ??= { x: pageX - left, y: pageY - top, endUndoStep: board.beginUndoStep() };
  };
  const move = ({ pageX, pageY }: PointerEvent) => {
    if (!drag.current) return;
    const at = [Math.round(pageX - drag.current.x), Math.round(pageY - drag.current.y)] as const;
    board.do(Shape.write(id, { at }));
  };
  const drop = () => {
    drag.current?.endUndoStep();
    drag.current = null;
  };
  return (
    <div
      className="shape"
      style={{ left, top, background: shape.color }}
      onPointerDown={grab}
      onPointerMove={move}
      onLostPointerCapture={drop}
    />
  );
});
