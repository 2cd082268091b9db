// Hocuspocus with its default settings: node server.js [SQLITE_FILE]
import { Server } from "@hocuspocus/server";

const [database] = process.argv.slice(2);
const extensions = [];
if (database) {
  const { SQLite } = await import("@hocuspocus/extension-sqlite");
  extensions.push(new SQLite({ database }));
}
const server = new Server({ address: "127.0.0.1", port: 0, quiet: true, extensions });
await server.listen();
console.log(`Serving on http://127.0.0.1:${server.address.port}`);
