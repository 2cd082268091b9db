// Hocuspocus with its default settings.
import { Server } from "@hocuspocus/server";

const server = new Server({ address: "127.0.0.1", port: 0, quiet: true });
await server.listen();
console.log(`Serving on http://127.0.0.1:${server.address.port}`);
