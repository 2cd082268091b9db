// The page's own link names the board: /#http://127.0.0.1:8000/boards/ID#INVITE

import { connect, type Entity } from "dotboard";
import { createRoot } from "react-dom/client";
import { Kanban } from "./kanban";

const root = createRoot(document.getElementById("root") as HTMLElement);

// Connect once, outside React, so that no render opens a second connection.
connect<Entity>(location.hash.slice(1)).then(
  (board) => root.render(<Kanban board={board} />),
  (error: Error) => root.render(<p role="alert">{error.message}</p>),
);
