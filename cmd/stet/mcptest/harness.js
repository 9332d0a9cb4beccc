// Starts `stet mcp` under the official clients, and `stet serve` as a scripted editor.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { pathToFileURL } from "node:url";
import { Client as ClientV2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as TransportV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const stet = process.env.STET_BINARY;
assert.ok(stet, "STET_BINARY must name the stet binary; go test sets it");
const identity = { name: "test-assistant", version: "1" };

/** For each protocol version: its client, its transport, and how it takes a question. */
export const protocols = {
  "2025-11-25": { Client: ClientV1, Transport: TransportV1, elicitation: ElicitRequestSchema },
  "2026-07-28": {
    Client: ClientV2,
    Transport: TransportV2,
    elicitation: "elicitation/create",
    options: { versionNegotiation: { mode: { pin: "2026-07-28" } } },
  },
};

/** A workspace and a home directory that last for one test. */
export function project(t, files) {
  const base = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "stet-")));
  const root = path.join(base, "ws");
  const home = path.join(base, "home");
  fs.mkdirSync(home);
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), content);
  }
  const closers = [];
  t.after(async () => {
    for (const close of closers.reverse()) await close();
    fs.rmSync(base, { recursive: true });
  });
  return {
    root,
    closers,
    env: { HOME: home, PATH: process.env.PATH },
    uri: (name) => pathToFileURL(path.join(root, name)).href,
    read: (name) => (fs.existsSync(path.join(root, name)) ? fs.readFileSync(path.join(root, name), "utf8") : null),
  };
}

/** Connects an MCP client. With `answer` it offers elicitation. */
export async function assistant(place, version, answer) {
  const { Client, Transport, elicitation, options } = protocols[version];
  const client = new Client(identity, { ...options, capabilities: answer ? { elicitation: { form: {} } } : {} });
  if (answer) client.setRequestHandler(elicitation, (request) => answer(request.params));
  await client.connect(new Transport({ command: stet, args: ["mcp"], cwd: place.root, env: place.env }));
  place.closers.push(() => client.close());
  const called = new Set();
  const call = async (name, args) => {
    called.add(name);
    const result = await client.callTool({ name, arguments: args });
    return { ...result, text: result.content.map((part) => part.text ?? "").join("\n") };
  };
  const ok = async (name, args) => {
    const result = await call(name, args);
    assert.ok(!result.isError, `${name}: ${result.text}`);
    return result.text;
  };
  return { client, called, call, ok };
}

/** Starts an editor's sidecar. `decide` gives stet/commit's further params for a proposal. */
export async function editor(place, decide) {
  const child = spawn(stet, ["serve", "--lines"], { cwd: place.root, env: place.env, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  place.closers.push(() => (child.stdin.end(), exited));
  const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  const waiting = new Map();
  let lastId = 0;
  const request = (method, params) =>
    new Promise((resolve) => {
      waiting.set(++lastId, resolve);
      send({ id: lastId, method, params });
    });
  const buffers = new Map();
  const handlers = {
    "stet/proposed": ({ proposal }) => request("stet/commit", { id: proposal.id, ...decide(proposal) }),
    "stet/editorDiagnostics": () => ({
      diagnostics: [{ uri: place.uri("notes.txt"), line: 2, column: 1, severity: "error", message: "unknown word" }],
    }),
    "workspace/applyEdit": ({ edit }) => {
      const [{ textDocument, edits }] = edit.documentChanges;
      const text = applyEdits(buffers.get(textDocument.uri), edits);
      buffers.set(textDocument.uri, text);
      const changed = { uri: textDocument.uri, version: textDocument.version + 1 };
      send({ method: "textDocument/didChange", params: { textDocument: changed, contentChanges: [{ text }] } });
      return { applied: true };
    },
  };
  readline.createInterface({ input: child.stdout }).on("line", (line) => {
    const message = JSON.parse(line);
    if (!message.method) return waiting.get(message.id)(message);
    const result = handlers[message.method]?.(message.params) ?? null;
    if ("id" in message) send({ id: message.id, result });
  });
  await request("initialize", { clientInfo: { name: "test-editor" }, capabilities: { experimental: { stet: true, stetDiagnostics: true } } });
  send({ method: "initialized", params: {} });
  return {
    buffer: (name) => buffers.get(place.uri(name)),
    async open(name, text) {
      buffers.set(place.uri(name), text);
      send({ method: "textDocument/didOpen", params: { textDocument: { uri: place.uri(name), languageId: "", version: 1, text } } });
      await request("stet/status", {});
    },
  };
}

function applyEdits(text, edits) {
  const lines = text.split(/(?<=\n)/);
  const offset = ({ line, character }) => lines.slice(0, line).join("").length + character;
  return edits.reduceRight((result, { range, newText }) => result.slice(0, offset(range.start)) + newText + result.slice(offset(range.end)), text);
}
