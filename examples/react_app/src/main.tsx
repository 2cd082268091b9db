// The page's own link names the board: /#http://127.0.0.1:8000/boards/ID#INVITE

import { type Board, connect, type Entity } from "dotboard";
import { useBoard, usePeople } from "dotboard/react";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Kanban } from "./kanban";
import { Shapes } from "./shapes";

function Header({ board }: { board: Board<Entity> }) {
  const title = useBoard(board, () => board.settings.title);
  const rejections = useBoard(board, () => board.rejections);
  const people = usePeople(board);
  return (
    <header>
      <h1>{title}</h1>
      <p>Here now: {people.map(({ name }) => name || "a guest").join(", ")}</p>
      {rejections.map((rejection) => (
        <p role="alert" key={rejection.id}>
          {rejection.message}{" "}
          <button type="button" onClick={() => board.dismiss(rejection)}>
            Dismiss
          </button>
        </p>
      ))}
    </header>
  );
}

const root = createRoot(document.getElementById("root") as HTMLElement);

// Connect once, outside React, so that no render opens a second connection.
connect<Entity>(location.hash.slice(1)).then(
  (board) =>
    root.render(
      <StrictMode>
        <Header board={board} />
        {board.schema.name === "shapes" ? <Shapes board={board} /> : <Kanban board={board} />}
      </StrictMode>,
    ),
  (error: Error) => root.render(<p role="alert">{error.message}</p>),
);
