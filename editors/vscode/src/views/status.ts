// The status bar item, and the context keys that follow the same state.
import * as vscode from "vscode";
import { setContext } from "../commands";
import { count } from "../display";
import type { Queue } from "../review/queue";
import type { Sidecar } from "../sidecar";
import type { Jobs } from "./jobs";

export function createStatusItem(sidecar: Sidecar, queue: Queue, jobs: Jobs): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "stet";
  const update = () => {
    const pending = queue.reviews.length;
    const autoApproving = sidecar.running && sidecar.autoApprove !== "none";
    setContext("running", sidecar.running);
    setContext("pending", pending > 0);
    setContext("autoApproving", autoApproving);

    const notes = [
      !sidecar.running && "not running",
      pending > 0 && `${pending} to review`,
      jobs.running.length > 0 && `${count(jobs.running.length, "command")} running`,
      autoApproving && `auto-approving ${sidecar.autoApprove}`,
    ].filter(Boolean);
    const symbol = !sidecar.running ? "circle-slash" : pending > 0 ? "diff" : autoApproving ? "unlock" : "shield";
    item.text = `$(${symbol}) stet${notes.length > 0 ? `: ${notes.join(", ")}` : ""}`;
    item.backgroundColor = pending > 0 ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.command = pending > 0 ? "stet.review" : "workbench.view.extension.stet";
    item.tooltip = pending > 0 ? "Go to the review" : "Open the stet view";
    if (vscode.workspace.workspaceFolders?.length) item.show();
    else item.hide();
  };
  update();
  return vscode.Disposable.from(
    item,
    sidecar.onDidChangeState(update),
    queue.onDidChange(update),
    jobs.onDidChange(update),
  );
}
