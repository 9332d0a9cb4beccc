// Drives every tool with vscode-jsonrpc, in a copy of the Go standard library.
// Usage: node stdlib.js STET, in that copy.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-jsonrpc/node";

const sidecar = spawn(process.argv[2], ["serve"], { stdio: ["pipe", "pipe", "inherit"] });
const connection = createMessageConnection(new StreamMessageReader(sidecar.stdout), new StreamMessageWriter(sidecar.stdin));
connection.listen();
await connection.sendRequest("initialize", { rootUri: pathToFileURL(process.cwd()).href, capabilities: {} });
await connection.sendNotification("initialized", {});

const unused = new Set((await connection.sendRequest("stet/tools")).tools.map((tool) => tool.name));

async function call(tool, params = {}) {
  unused.delete(tool);
  const result = await connection.sendRequest(`stet/${tool}`, params);
  return result.status === "pending" ? connection.sendRequest("stet/commit", { id: result.proposal.id }) : result;
}

const path = "strings/builder.go";
const original = fs.readFileSync(path, "utf8");
const onDisk = (name = path) => fs.readFileSync(name, "utf8");

assert.equal((await call("read_file", { path })).content, original);
assert.equal((await call("file_info", { path })).size, fs.statSync(path).size);
assert.equal((await call("list_directory", { path: "strings" })).count, fs.readdirSync("strings").length);
assert.ok((await call("search_files", { pattern: "builder.go" })).results.some((found) => found.path === path));
assert.ok((await call("search_text", { query: "func (b *Builder) copyCheck(" })).matches.some((found) => found.path === path));
assert.equal((await call("diagnostics", { path })).available, false);

await call("patch_file", { path, old_text: "copyCheck", new_text: "checkCopy", replace_all: true });
assert.equal(onDisk(), original.replaceAll("copyCheck", "checkCopy"));
await call("undo");
assert.equal(onDisk(), original);

await call("write_file", { path: "notes/a.txt", content: "one\n" });
await call("append_file", { path: "notes/a.txt", content: "two\n" });
await call("rename_file", { from: "notes/a.txt", to: "notes/b.txt" });
const { backup_path } = await call("delete_file", { path: "notes/b.txt" });
assert.deepEqual((await call("list_trash")).entries.map((entry) => entry.backup_path), [backup_path]);
await call("restore_file", { backup_path });
await call("apply_changes", { changes: [{ tool: "append_file", arguments: { path: "notes/b.txt", content: "three\n" } }] });
assert.equal(onDisk("notes/b.txt"), "one\ntwo\nthree\n");

assert.equal((await call("run_command", { command: "cat b.txt", working_dir: "notes" })).stdout, "one\ntwo\nthree\n");
const { job_id } = await call("run_command", { command: "exit 3", background: true });
assert.equal((await call("job", { job_id, wait_secs: 30 })).exit_code, 3);

await assert.rejects(call("read_file", { path: "../x" }), (error) => error.code === -32803 && error.data.code === "outside_workspace");
assert.deepEqual([...unused], []);

await connection.sendRequest("shutdown");
await connection.sendNotification("exit");
connection.dispose();
