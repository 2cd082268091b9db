import { type Board, type Entity, type Id, ops } from "dotboard";
import { useBoard, useChildren, useEntity, useReferring } from "dotboard/react";
import { Card, Comment } from "./kanban-types";

type Props = { board: Board<Entity> };

export function Kanban({ board }: Props) {
  const columns = useBoard(board, () => board.settings.columns);
  return (
    <>
      <Status board={board} />
      <main>
        {columns.map(([id, title], at) => (
          <Column key={id} board={board} id={id} title={title} next={columns[at + 1]?.[0]} />
        ))}
      </main>
    </>
  );
}

function Status({ board }: Props) {
  const isSaving = useBoard(board, () => board.pending > 0);
  return <p role="status">{isSaving ? "Saving…" : "Saved"}</p>;
}

function Column({ board, id, title, next }: Props & { id: string; title: string; next?: string }) {
  const cards = useChildren(board, id, Card);
  const add = (form: FormData) => {
    board.do(Card.create({ title: String(form.get("title")), place: board.place(id) }));
  };
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <ul>
        {cards.map((card) => (
          <CardItem key={card} board={board} id={card} next={next} />
        ))}
      </ul>
      <form action={add}>
        <input name="title" aria-label={`Add to ${title}`} maxLength={500} required />
      </form>
    </section>
  );
}

function CardItem({ board, id, next }: Props & { id: Id; next?: string }) {
  const card = useEntity(board, id, Card);
  const comments = useReferring(board, id, Comment);
  return (
    <li>
      {card?.title} {comments.length > 0 && `💬 ${comments.length} `}
      {next && (
        <button type="button" onClick={() => board.do(ops.Move(id, board.place(next)))}>
          Move on
        </button>
      )}
    </li>
  );
}
