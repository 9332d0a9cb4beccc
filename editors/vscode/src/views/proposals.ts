// The queue as a tree of proposals, files and hunks, with a check box on whatever can be dropped.
import * as path from "node:path";
import * as vscode from "vscode";
import { count, icon, label, oneLine, showError, visible } from "../display";
import type { Hunk, ProposedFile } from "../protocol";
import type { Queue } from "../review/queue";
import type { Review, Target } from "../review/review";
import type { Screen } from "../review/screen";
import { byline, effect, isTextEdit } from "../review/wording";

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
const kindIcons = { edit: "diff", command: "terminal", read: "eye" };
const riskColors = { low: "editorInfo.foreground", medium: "editorWarning.foreground", high: "errorForeground" };

export function createProposalsView(queue: Queue, screen: Screen): vscode.Disposable {
  const redraw = new vscode.EventEmitter<void>();
  let drawn = "";
  const view = vscode.window.createTreeView<Target>("stet.proposals", {
    manageCheckboxStateManually: true,
    treeDataProvider: {
      onDidChangeTreeData: redraw.event,
      getChildren: (parent) => (parent ? children(parent) : queue.reviews.map((review) => ({ review }))),
      getParent: ({ review, index, hunk }) => (hunk ? { review, index } : index === undefined ? undefined : { review }),
      getTreeItem: treeItem,
    },
  });
  const announced = new WeakSet<Review>();
  const showWarnings = (review?: Review) => {
    view.message = review?.warnings.map((warning) => `⚠ ${oneLine(warning)}`).join(" ");
  };
  return vscode.Disposable.from(
    view,
    view.onDidChangeCheckboxState(({ items }) => {
      for (const [{ review, index = 0, hunk }, state] of items) {
        review.keep(index, hunk, state === Checked).catch((error: unknown) => {
          redraw.fire();
          showError(error);
        });
      }
    }),
    queue.onDidChange(() => {
      // The editor drops a click that lands during a redraw, so typing in a diff must not cause one.
      const choices = queue.reviews.map((review) => review.choices).join();
      if (choices === drawn) return;
      drawn = choices;
      redraw.fire();
      const value = queue.reviews.length;
      view.badge = { value, tooltip: `${count(value, "proposal")} to review` };
      showWarnings(screen.current?.review);
    }),
    screen.onDidShow(({ review, index, hunk }) => {
      showWarnings(review);
      // A diff has room for only the start of a warning.
      if (!view.visible && review.files.some(isTextEdit) && !announced.has(review)) {
        announced.add(review);
        for (const warning of review.warnings.slice(0, 3))
          void vscode.window.showWarningMessage(label(warning), "Close");
      }

      // The proposal may end before the tree has drawn it.
      if (view.visible && !hunk)
        view.reveal(children({ review })[index ?? -1] ?? { review }).then(undefined, () => undefined);
    }),
  );
}

function children({ review, index, hunk }: Target): Target[] {
  if (index === undefined) {
    // The title of a lone rename, delete or read says it all.
    return review.files.length > 1 || review.files.some(isTextEdit)
      ? review.files.map((_, index) => ({ review, index }))
      : [];
  }
  const hunks = review.hunks(index);
  return hunk || hunks.length < 2 || review.drafts.get(index)?.amended
    ? []
    : hunks.map((hunk) => ({ review, index, hunk }));
}

function treeItem(target: Target): vscode.TreeItem {
  const { review, index = -1, hunk } = target;
  const file = review.files[index];
  const item = hunk ? hunkItem(review, hunk) : file ? fileItem(review, index, file) : proposalItem(review);
  const open = review.files.length <= (file ? 3 : 50);
  return {
    ...item,
    id: `${review.key}/${index}/${hunk?.id ?? ""}`,
    collapsibleState: children(target).length === 0 ? None : open ? Expanded : Collapsed,
    command: { title: "Review", command: "stet.review", arguments: [target] },
  };
}

function proposalItem({ proposal, warnings }: Review): vscode.TreeItem {
  return {
    label: oneLine(proposal.title),
    description: oneLine(byline(proposal)),
    tooltip: visible([proposal.command ?? proposal.title, byline(proposal), ...warnings].join("\n")),
    iconPath: icon(warnings.length > 0 ? "warning" : kindIcons[proposal.kind], riskColors[proposal.risk]),
    contextValue: "stet.proposal",
  };
}

function fileItem(review: Review, index: number, file: ProposedFile): vscode.TreeItem {
  const { dir, base } = path.posix.parse(oneLine(file.path));
  const note = review.drafts.get(index)?.amended ? "edited by you" : oneLine(effect(file));
  return {
    label: base,
    description: dir ? `${note} · ${dir}` : note,
    tooltip: oneLine(file.path),
    resourceUri: vscode.Uri.from({ scheme: "stet-name", path: `/${base}` }),
    iconPath: vscode.ThemeIcon.File,
    checkboxState: review.files.length > 1 ? checkbox(review.keepsFile(index)) : undefined,
  };
}

function hunkItem(review: Review, hunk: Hunk): vscode.TreeItem {
  return {
    label: `Line ${hunk.old_start}`,
    description: `+${hunk.new_lines} −${hunk.old_lines}`,
    checkboxState: checkbox(review.keepsHunk(hunk)),
  };
}

function checkbox(kept: boolean): vscode.TreeItem["checkboxState"] {
  return { state: kept ? Checked : Unchecked, tooltip: kept ? "Drop" : "Keep" };
}
