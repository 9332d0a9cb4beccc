// Stands in for another extension. The tests use it to arrange the editor and to look inside it, never to decide a review.
const { rmSync } = require("node:fs");
const { createServer } = require("node:net");
const { join } = require("node:path");
const { text } = require("node:stream/consumers");
const vscode = require("vscode");

const file = (name) => vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, name);
const diagnostics = vscode.languages.createDiagnosticCollection("probe");

const actions = {
  pid: () => process.pid,
  command: (...args) => vscode.commands.executeCommand(...args).then(() => true),
  configure: (name, value) => vscode.workspace.getConfiguration().update(name, value, true),
  async open(name, encoding) {
    const document = await vscode.workspace.openTextDocument(file(name), { encoding });
    await vscode.window.showTextDocument(document, { viewColumn: vscode.ViewColumn.One, preview: false });
  },
  buffer(name) {
    const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === file(name).toString());
    return document && { text: document.getText(), modified: document.isDirty };
  },
  untitled: () => vscode.workspace.textDocuments.filter((each) => each.isUntitled).map((each) => each.getText()),
  tabs: () => vscode.window.tabGroups.all.flatMap((group) => group.tabs.map((tab) => tab.label)),
  clipboard: () => vscode.env.clipboard.readText(),
  diagnose(name, line, character, message) {
    diagnostics.set(file(name), [new vscode.Diagnostic(new vscode.Range(line, character, line, character), message)]);
  },
  async callApi(tool, args) {
    const stet = await vscode.extensions.getExtension("stet.stet").activate();
    const assistant = await stet.connect({ name: "another extension" });
    return assistant.call(tool, args).finally(() => assistant.dispose());
  },
  chatTools: () => vscode.lm.tools.map((tool) => tool.name),
  async reset() {
    while (vscode.window.tabGroups.all.some((group) => group.tabs.length > 0)) {
      await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    }
    await vscode.commands.executeCommand("workbench.action.closeAllGroups");
    await vscode.commands.executeCommand("notifications.clearAll");
  },
};

exports.activate = () => {
  const address = join(process.env.HOME, "probe.sock");
  rmSync(address, { force: true });
  createServer({ allowHalfOpen: true }, async (socket) => {
    const chunks = socket.iterator({ destroyOnReturn: false });
    const [action, ...args] = JSON.parse(await text(chunks));
    try {
      socket.end(JSON.stringify({ result: await actions[action](...args.map((arg) => arg ?? undefined)) }));
    } catch (error) {
      socket.end(JSON.stringify({ error: error.message }));
    }
  }).listen(address);
};
