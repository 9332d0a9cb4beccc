import * as vscode from "vscode";
import { showError } from "./display";

/** Registers each handler as `stet.<name>`, and shows its failure as plain text. */
export function registerCommands(handlers: Record<string, (argument: never) => unknown>): vscode.Disposable {
  return vscode.Disposable.from(
    ...Object.entries(handlers).map(([name, handler]) =>
      vscode.commands.registerCommand(`stet.${name}`, async (argument: never) => {
        try {
          await handler(argument);
        } catch (error) {
          showError(error);
        }
      }),
    ),
  );
}

/** Sets `stet.<name>` for the `when` clauses in package.json. */
export function setContext(name: string, value: boolean): void {
  void vscode.commands.executeCommand("setContext", `stet.${name}`, value);
}
