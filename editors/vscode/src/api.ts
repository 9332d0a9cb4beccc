// What other extensions get. Each connection attaches to the socket as an assistant, where no method approves.
import { once } from "node:events";
import { createConnection, type Socket } from "node:net";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import * as rpc from "vscode-languageclient/node";
import type { Sidecar } from "./sidecar";

export interface StetApi {
  readonly version: 1;
  /** `name` is shown as the caller. `root` is the path base and boundary; the default is the first folder. */
  connect(options: { name: string; root?: vscode.Uri }): Promise<Assistant>;
}

export interface Assistant extends vscode.Disposable {
  /** Calls `stet/<tool>`. A change waits for the person's decision, and a cancel withdraws it. */
  call(tool: string, args?: object, token?: vscode.CancellationToken): Promise<unknown>;
}

export function createApi(sidecar: Sidecar): StetApi {
  return {
    version: 1,
    async connect({ name, root = vscode.workspace.workspaceFolders?.[0]?.uri }) {
      if (process.platform === "win32")
        throw new Error("Node.js cannot open stet's socket on Windows. Run `stet mcp` instead.");
      if (!sidecar.socket || !root) throw new Error("stet is not running in this window.");
      const socket = createConnection(sidecar.socket);
      await once(socket, "connect");
      const connection = rpc.createMessageConnection(new LineReader(socket), new LineWriter(socket));
      socket.on("close", () => connection.dispose());
      connection.listen();
      try {
        await connection.sendRequest("stet/attach", { protocol: 1, name, root: root.fsPath });
      } catch (error) {
        socket.destroy();
        throw error;
      }
      return {
        call: async (tool, args = {}, token) =>
          connection.sendRequest(`stet/${tool}`, args, token ?? rpc.CancellationToken.None),
        dispose: () => void socket.destroy(),
      };
    },
  };
}

class LineReader extends rpc.AbstractMessageReader {
  constructor(private readonly socket: Socket) {
    super();
  }

  listen(deliver: rpc.DataCallback): rpc.Disposable {
    const lines = createInterface({ input: this.socket });
    lines.on("error", (error) => this.fireError(error));
    lines.on("line", (line) => {
      try {
        deliver(JSON.parse(line) as rpc.Message);
      } catch (error) {
        this.fireError(error);
      }
    });
    return { dispose: () => lines.close() };
  }
}

class LineWriter extends rpc.AbstractMessageWriter {
  constructor(private readonly socket: Socket) {
    super();
  }

  write(message: rpc.Message): Promise<void> {
    // A failed write closes the socket, which fails every waiting call.
    return new Promise((resolve) => this.socket.write(`${JSON.stringify(message)}\n`, () => resolve()));
  }

  end(): void {
    this.socket.end();
  }
}
