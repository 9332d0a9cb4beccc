// Tells the sidecar the state of each buffer, and brings buffers up to date after a commit. It never discards unsaved text.
import * as path from "node:path";
import * as vscode from "vscode";
import { label } from "./display";
import { allTabs, openDocument, sameText } from "./documents";
import type { BufferState, ChangedFile } from "./protocol";
import type { Sidecar } from "./sidecar";

const reloadTimeoutMs = 2000;

export function trackBuffers(sidecar: Sidecar): vscode.Disposable {
  const watchers = new Map<vscode.TextDocument, vscode.Disposable>();
  const report = (document: vscode.TextDocument) => {
    if (document.uri.scheme === "file" && !document.isClosed) sidecar.report("stet/bufferState", stateOf(document));
  };
  const reportFocus = () => {
    if (vscode.window.state.focused) sidecar.report("stet/focus", {});
  };
  return vscode.Disposable.from(
    sidecar.onDidOpenDocument((document) => {
      report(document);
      if (!watchers.has(document) && !document.isClosed) watchers.set(document, watch(document.uri));
    }),
    vscode.workspace.onDidCloseTextDocument((document) => {
      watchers.get(document)?.dispose();
      watchers.delete(document);
    }),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      // The first keystroke arrives with isDirty still false; an event with no changes then corrects it.
      // The delay puts the report after the client's didChange.
      if (document.isDirty || contentChanges.length === 0) setImmediate(report, document);
    }),
    vscode.window.onDidChangeWindowState(reportFocus),
    sidecar.onDidChangeState(reportFocus),
    sidecar.answer("stet/prepareCommit", ({ uris }) => ({
      buffers: uris.flatMap((uri) => {
        const document = openDocument(vscode.Uri.parse(uri));
        return document ? [{ ...stateOf(document), uri }] : [];
      }),
    })),
    sidecar.answer("stet/finishCommit", async ({ files, save }) => {
      await followDisk(files ?? []);
      const saved = [];
      for (const uri of save ?? []) {
        if (await openDocument(vscode.Uri.parse(uri))?.save()) saved.push(uri);
      }
      return { saved };
    }),
    new vscode.Disposable(() => vscode.Disposable.from(...watchers.values()).dispose() as unknown),
  );
}

function stateOf(document: vscode.TextDocument): BufferState {
  return { uri: document.uri.toString(), modified: document.isDirty, encoding: document.encoding };
}

/** The editor reloads a file only when it hears of the change, which `files.watcherExclude` would prevent. */
function watch(file: vscode.Uri): vscode.Disposable {
  return vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(file, "*"));
}

async function followDisk(files: ChangedFile[]): Promise<void> {
  const touched = new Set<string>();
  for (const { uri, old_uri } of files) {
    touched.add(uri);
    if (old_uri) touched.add(old_uri);
  }
  await Promise.all(
    [...touched].map(async (name) => {
      const uri = vscode.Uri.parse(name);
      const document = openDocument(uri);
      if (!document && cleanTabs(uri).length === 0) return;
      const bytes = await vscode.workspace.fs.readFile(uri).then(undefined, () => undefined);
      if (!bytes) await retireTabs(uri, renamedTo(name, files));
      else if (document) await confirmReload(document, bytes);
    }),
  );
}

/** Where a file ended up after all the renames, if it moved and still exists. */
function renamedTo(uri: string, files: ChangedFile[]): vscode.Uri | undefined {
  let current = uri;
  for (const file of files) {
    if (file.old_uri === current) current = file.uri;
    else if (file.uri === current && (file.action === "delete" || file.action === "remove")) return undefined;
  }
  return current === uri ? undefined : vscode.Uri.parse(current);
}

function cleanTabs(file: vscode.Uri): vscode.Tab[] {
  return allTabs().filter(
    ({ input, isDirty }) =>
      !isDirty && input instanceof vscode.TabInputText && input.uri.toString() === file.toString(),
  );
}

async function retireTabs(file: vscode.Uri, successor?: vscode.Uri): Promise<void> {
  for (const { group, isActive } of successor ? cleanTabs(file) : []) {
    const options = { viewColumn: group.viewColumn, preview: false, preserveFocus: true, background: !isActive };
    await vscode.commands.executeCommand("vscode.open", successor, options);
  }
  // Tab objects go stale when a group closes, so they are looked up again.
  await vscode.window.tabGroups.close(cleanTabs(file), true);
}

/** Waits for the editor's own reload, which keeps the undo stack, and speaks up if a keystroke got in first. */
async function confirmReload(document: vscode.TextDocument, bytes: Uint8Array): Promise<void> {
  const onDisk = await vscode.workspace.decode(bytes, { encoding: document.encoding }).then(undefined, () => undefined);
  if (onDisk === undefined) return;
  const reloaded = () => document.isClosed || sameText(document.getText(), onDisk);
  await new Promise<void>((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const check = () => {
      if (document.isDirty || reloaded()) finish();
    };
    const timer = setTimeout(finish, reloadTimeoutMs);
    const listener = vscode.workspace.onDidChangeTextDocument((event) => {
      if (event.document === document) check();
    });
    check();
  });
  if (document.isDirty && !reloaded()) void warnOfDivergence(document);
}

async function warnOfDivergence(document: vscode.TextDocument): Promise<void> {
  const name = path.basename(document.fileName);
  const message = `stet changed ${name} on disk just as you typed in it. Your buffer lacks that change, and saving may overwrite it.`;
  if (await vscode.window.showWarningMessage(label(message), "Compare")) {
    await vscode.commands.executeCommand("workbench.files.action.compareWithSaved", document.uri);
  }
}
