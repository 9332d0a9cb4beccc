// The two sides of each diff, as files in memory. Saving one keeps the person's edits and decides nothing.
import * as vscode from "vscode";
import { allTabs, openDocument, sameText } from "../documents";

export const scheme = "stet-review";

interface Stored {
  text: string;
  editable: boolean;
  mtime: number;
}

export class DraftFiles implements vscode.FileSystemProvider {
  private readonly files = new Map<string, Stored>();
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;

  put(uri: vscode.Uri, text: string, editable: boolean): void {
    const mtime = Math.max(Date.now(), this.get(uri).mtime + 1);
    this.files.set(uri.toString(), { text, editable, mtime });
    this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
  }

  /** A tab restored from an earlier run has no file. It reads as empty, so that its unsaved text can still be shown. */
  get(uri: vscode.Uri): Stored {
    return this.files.get(uri.toString()) ?? { text: "", editable: true, mtime: 0 };
  }

  has(uri: vscode.Uri): boolean {
    return this.files.has(uri.toString());
  }

  forget(uri: vscode.Uri): void {
    this.files.delete(uri.toString());
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    const { editable, mtime } = this.get(uri);
    const permissions = editable ? undefined : vscode.FilePermission.Readonly;
    return { type: vscode.FileType.File, ctime: 0, mtime, size: this.readFile(uri).length, permissions };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    const { text } = this.get(uri);
    return Buffer.from(needsMark(uri, text) ? `\ufeff${text}` : text);
  }

  async writeFile(uri: vscode.Uri, content: Uint8Array): Promise<void> {
    const text = await vscode.workspace.decode(content, { encoding: openDocument(uri)?.encoding ?? "utf8" });
    this.put(uri, text, true);
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  readDirectory(): [] {
    return [];
  }

  createDirectory = refuse;
  delete = refuse;
  rename = refuse;
}

/** A byte-order mark makes the editor read UTF-8 where its settings might choose something else. */
function needsMark(uri: vscode.Uri, text: string): boolean {
  const settings = vscode.workspace.getConfiguration("files", uri);
  const byLanguage = ["encoding", "autoGuessEncoding"].some((name) => settings.inspect(name)?.languageIds?.length);
  return (
    byLanguage ||
    settings.get("encoding") !== "utf8" ||
    !!settings.get("autoGuessEncoding") ||
    text.startsWith("\ufeff")
  );
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

/** The draft that a tab shows, alone or as the right side of a diff. */
export function draftIn(tab?: vscode.Tab): vscode.Uri | undefined {
  const input = tab?.input;
  const uri =
    input instanceof vscode.TabInputTextDiff
      ? input.modified
      : input instanceof vscode.TabInputText
        ? input.uri
        : undefined;
  return uri?.scheme === scheme ? uri : undefined;
}

/** A tab with unsaved edits stays open. */
export async function closeDrafts(matches: (draft: vscode.Uri) => boolean, preserveFocus = true): Promise<void> {
  const tabs = allTabs().filter((tab) => {
    const uri = draftIn(tab);
    return uri && matches(uri) && !tab.isDirty;
  });
  if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, preserveFocus);
}

/** One file's diff: the text before, and a right side that starts as the proposed text. */
export class Draft {
  readonly left: vscode.Uri;
  readonly right: vscode.Uri;
  private proposed = "";

  constructor(
    private readonly files: DraftFiles,
    address: vscode.Uri,
    private readonly editable: boolean,
  ) {
    this.left = address.with({ query: `${address.query}&side=before` });
    this.right = address;
  }

  get before(): string {
    return this.files.get(this.left).text;
  }

  get text(): string {
    const document = openDocument(this.right);
    return document?.isDirty ? document.getText() : this.files.get(this.right).text;
  }

  get amended(): boolean {
    return !sameText(this.text, this.proposed);
  }

  /** Shows new text, in place of any edits. */
  async reset(before: string, after: string): Promise<void> {
    await this.settle();
    this.proposed = after;
    if (before !== this.before || this.files.get(this.left).editable) this.files.put(this.left, before, false);
    this.files.put(this.right, after, this.editable);
  }

  /** The editor neither reloads nor quietly closes a modified document. */
  async settle(): Promise<void> {
    const document = openDocument(this.right);
    if (document?.isDirty) await document.save();
  }

  dispose(): void {
    this.files.forget(this.left);
    this.files.forget(this.right);
  }
}
