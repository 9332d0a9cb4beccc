import * as vscode from "vscode";
import { label } from "../display";

export type Row = vscode.TreeItem & { label: string; description: string };

/** A flat list that serves both as a view and, for a command run from the palette, as a picker. */
export class List<T> implements vscode.TreeDataProvider<T> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  constructor(
    private readonly load: () => T[] | Promise<T[]>,
    readonly getTreeItem: (entry: T) => Row,
  ) {}

  getChildren(parent?: T): T[] | Promise<T[]> {
    return parent ? [] : this.load();
  }

  refresh(): void {
    this.changed.fire();
  }

  async pick(
    question: string,
    whenEmpty: string,
    eligible: (entry: T) => unknown = () => true,
  ): Promise<T | undefined> {
    const choices = (await this.load()).filter(eligible).map((entry) => {
      const row = this.getTreeItem(entry);
      return { label: label(row.label), description: label(row.description), entry };
    });
    if (choices.length > 0) return (await vscode.window.showQuickPick(choices, { placeHolder: question }))?.entry;
    void vscode.window.showInformationMessage(whenEmpty);
    return undefined;
  }
}
