import { type Board, type Entity, ops } from "dotboard";
import { useCallback, useSyncExternalStore } from "react";

type Props = { board: Board<Entity> };

/** A getter returns the same object until it changes, so React renders only when it must. */
function useBoard<T>(board: Board<Entity>, read: () => T): T {
  const subscribe = useCallback((notify: () => void) => board.subscribe(notify), [board]);
  return useSyncExternalStore(subscribe, read);
}

export function Kanban({ board }: Props) {
  const { title, columns } = useBoard(board, () => board.settings);
  const pending = useBoard(board, () => board.pending);
  const rejections = useBoard(board, () => board.rejections);
  return (
    <>
      <h1>{title}</h1>
      <p role="status">{pending ? "Saving…" : "Saved"}</p>
      {rejections.map((rejection) => (
        <p role="alert" key={rejection.id}>
          {rejection.message}{" "}
          <button type="button" onClick={() => board.dismiss(rejection)}>
            Dismiss
          </button>
        </p>
      ))}
      <main>
        {columns.map(([id, title], at) => (
          <Column key={id} board={board} id={id} title={title} next={columns[at + 1]?.[0]} />
        ))}
      </main>
    </>
  );
}

function Column({ board, id, title, next }: Props & { id: string; title: string; next?: string }) {
  const cards = useBoard(board, () => board.view().columns.get(id));
  const add = (form: FormData) => {
    board.do(ops.Create("card", { title: String(form.get("title")), place: board.place(id) }));
  };
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <ul>
        {cards?.map((card) => (
          <li key={card.id}>
            {String(card.values.title)}{" "}
            {next && (
              <button type="button" onClick={() => board.do(ops.Move(card.id, board.place(next)))}>
                Move on
              </button>
            )}
          </li>
        ))}
      </ul>
      <form action={add}>
        <input name="title" aria-label={`Add to ${title}`} maxLength={500} required />
      </form>
    </section>
  );
}
