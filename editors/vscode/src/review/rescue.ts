// The person's edits to a proposal outlive it: whatever did not land moves to an untitled document.
import * as path from "node:path";
import * as vscode from "vscode";
import { label } from "../display";
import { openDocument } from "../documents";
import type { Placement } from "../page";
import type { Ending } from "./queue";

const causes = {
  committed: "You kept typing after you approved",
  failed: "The change could not be committed",
  withdrawn: "The assistant withdrew its proposal",
  lost: "The sidecar stopped",
};

export async function rescueAmendments({ review, outcome }: Ending, placement: Placement): Promise<void> {
  if (outcome === "rejected") return;
  for (const { index, file, text } of review.amendments()) {
    const settled = !review.keepsFile(index) || review.submitted?.contents?.[file.path] === text;
    if (outcome === "committed" && settled) continue;
    const draft = review.drafts.get(index);
    const language = draft && openDocument(draft.right)?.languageId;
    const kept = await vscode.workspace.openTextDocument({ content: text, language });
    await vscode.window.showTextDocument(kept, { ...placement, preview: false });
    void offerComparison(kept, vscode.Uri.parse(file.uri), causes[outcome]);
  }
}

async function offerComparison(kept: vscode.TextDocument, file: vscode.Uri, cause: string): Promise<void> {
  const name = label(path.basename(file.fsPath));
  const message = `stet: ${cause}. Your version of ${name} is in ${kept.fileName}.`;
  if (await vscode.window.showWarningMessage(message, "Compare with the File")) {
    await vscode.commands.executeCommand("vscode.diff", kept.uri, file, `Your version ↔ ${name}`);
  }
}
