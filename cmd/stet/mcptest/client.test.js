import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { assistant, editor, project, protocols } from "./harness.js";

const png = Buffer.from("89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489", "hex");
const files = { "notes.txt": "one\ntwo\nthree\n", "src/main.go": "package main\n", "dot.png": png, ".env": "TOKEN=hunter2\n" };
const patch = { path: "notes.txt", old_text: "two", new_text: "TWO" };

async function driveEveryTool(place, { client, called, call, ok }, attached) {
  assert.ok(client.getInstructions().includes(place.root));
  assert.match(await ok("read_file", { path: "notes.txt" }), /^notes\.txt .*\none\ntwo\nthree\n$/);
  const picture = await call("read_file", { path: "dot.png", encoding: "base64" });
  assert.deepEqual(picture.content[1], { type: "image", mimeType: "image/png", data: png.toString("base64") });
  assert.match(await ok("read_file", { path: ".env" }), /TOKEN=hunter2/);
  assert.match(await ok("file_info", { path: "notes.txt" }), /size=14/);
  assert.match(await ok("list_directory", { recursive: "true" }), /^src\/\nsrc\/main\.go 13$/m);
  assert.match(await ok("search_files", { pattern: "main" }), /^src\/main\.go 13$/m);
  assert.match(await ok("search_text", { query: "two", context: 1 }), /\nnotes\.txt\n1-one\n2:two\n3-three/);

  await ok("write_file", { path: "new/a.txt", content: "a\n" });
  await ok("append_file", { path: "new/a.txt", content: "b\n" });
  await ok("rename_file", { from: "new/a.txt", to: "b.txt" });
  assert.deepEqual([place.read("new/a.txt"), place.read("b.txt")], [null, "a\nb\n"]);
  await ok("delete_file", { path: "b.txt" });
  assert.equal(place.read("b.txt"), null);
  const [, backup] = (await ok("list_trash", {})).match(/backup_path=(\S+)/);
  await ok("restore_file", { backup_path: backup });
  assert.equal(place.read("b.txt"), "a\nb\n");

  assert.match(await ok("patch_file", patch), /^committed notes\.txt /);
  await ok("apply_changes", {
    changes: [
      { tool: "patch_file", arguments: { path: "notes.txt", old_text: "one", new_text: "ONE" } },
      { tool: "write_file", arguments: { path: "c.txt", content: "c" } },
    ],
  });
  assert.deepEqual([place.read("notes.txt"), place.read("c.txt")], ["ONE\nTWO\nthree\n", "c"]);
  await ok("undo", {});
  assert.deepEqual([place.read("notes.txt"), place.read("c.txt")], ["one\nTWO\nthree\n", null]);

  assert.match(await ok("run_command", { command: "echo out; echo err >&2; exit 3" }), /exit_code=3.*\nstdout:\nout\nstderr:\nerr$/);
  const [, job] = (await ok("run_command", { command: "sleep 60", background: true })).match(/job_id=(\S+)/);
  assert.match(await ok("job", { job_id: job }), /running=true/);
  assert.match(await ok("job", { job_id: job, stop: true }), /running=false/);

  const diagnostics = await call("diagnostics", { path: "notes.txt" });
  assert.match(diagnostics.text, attached ? /^notes\.txt:2:1: error: unknown word$/m : /editor/);

  const missing = await call("read_file", { path: "../outside" });
  assert.ok(missing.isError);
  assert.match(missing.text, /^outside_workspace: /);

  const { tools } = await client.listTools();
  assert.deepEqual(tools.map((tool) => tool.name).sort(), [...called].sort());
  const hints = Object.fromEntries(tools.map((tool) => [tool.name, tool.annotations]));
  assert.deepEqual([hints.read_file.readOnlyHint, hints.delete_file.readOnlyHint, hints.delete_file.destructiveHint], [true, false, true]);
}

for (const version of Object.keys(protocols)) {
  describe(`protocol ${version}`, () => {
    test("every tool, attached", async (t) => {
      const place = project(t, files);
      await editor(place, () => ({}));
      await driveEveryTool(place, await assistant(place, version, () => assert.fail("the editor reviews")), true);
    });

    test("every tool, on its own", async (t) => {
      const place = project(t, files);
      const questions = [];
      const accept = ({ message }) => (questions.push(message), { action: "accept", content: {} });
      await driveEveryTool(place, await assistant(place, version, accept), false);
      assert.equal(questions.length, 11);
      assert.ok(questions.some((message) => /-two\n.*\+TWO/.test(message)));
      assert.ok(!questions.some((message) => message.includes("hunter2")));
    });

    test("only an accepted question changes anything", async (t) => {
      const place = project(t, files);
      const answers = [{ action: "decline" }, { action: "cancel" }, { action: "accept", content: { comment: "now test it" } }];
      const { call, ok } = await assistant(place, version, () => answers.shift());
      while (answers.length > 1) {
        const refused = await call("patch_file", patch);
        assert.ok(refused.isError);
        assert.match(refused.text, /^rejected: /);
        assert.equal(place.read("notes.txt"), files["notes.txt"]);
      }
      assert.match(await ok("patch_file", patch), /comment: now test it/);
      assert.equal(place.read("notes.txt"), "one\nTWO\nthree\n");
    });

    test("with nobody to ask, a change needs review", async (t) => {
      const place = project(t, files);
      const { call } = await assistant(place, version);
      const refused = await call("patch_file", patch);
      assert.ok(refused.isError);
      assert.match(refused.text, /^needs_review: [^]*stet review[^]*--auto-approve/);
      assert.equal(place.read("notes.txt"), files["notes.txt"]);
      assert.match((await call("patch_file", { ...patch, old_text: "t" })).text, /Warning: .*lines/);
    });

    test("the owner keeps one hunk of two in an unsaved buffer", async (t) => {
      const place = project(t, files);
      const owner = await editor(place, ({ files: [{ hunks }] }) => ({ hunks: [hunks[1].id], comment: `1 of ${hunks.length}` }));
      const typed = "old top\n1\n2\n3\n4\n5\n6\n7\n8\nold bottom\n";
      await owner.open("notes.txt", typed);
      const { ok } = await assistant(place, version);
      const [facts, ...content] = (await ok("read_file", { path: "notes.txt" })).split("\n");
      assert.match(facts, /unsaved=true/);
      assert.equal(content.join("\n"), typed);

      const result = await ok("patch_file", { path: "notes.txt", old_text: "old", new_text: "new", replace_all: true });
      assert.match(result, /^committed notes\.txt amended=true .*saved=false/);
      assert.match(result, /comment: 1 of 2/);
      assert.deepEqual(result.match(/^[-+]\w.*/gm), ["-old bottom", "+new bottom"]);
      assert.equal(owner.buffer("notes.txt"), typed.replace("old bottom", "new bottom"));
      assert.equal(place.read("notes.txt"), files["notes.txt"]);
    });
  });
}
