// The proposals that wait, oldest first. One leaves only when the sidecar says that it has ended, or is gone.
import * as vscode from "vscode";
import type { Outcome, Proposal } from "../protocol";
import type { Sidecar } from "../sidecar";
import { DraftFiles, scheme } from "./drafts";
import { Review, type Target } from "./review";

const patchScheme = "stet-patch";

/** A read-only document that holds the proposal's whole unified diff. */
export function patchAddress(review: Review): vscode.Uri {
  return vscode.Uri.from({ scheme: patchScheme, path: "/proposal.diff", query: review.key });
}

export interface Ending {
  review: Review;
  outcome: Outcome | "lost";
}

export class Queue implements vscode.Disposable {
  reviews: Review[] = [];

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly arrived = new vscode.EventEmitter<Review>();
  /** Fires for an assistant's proposal, which the person did not ask to see. */
  readonly onDidArrive = this.arrived.event;
  private readonly ended = new vscode.EventEmitter<Ending>();
  readonly onDidEnd = this.ended.event;

  private readonly draftFiles = new DraftFiles();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly sidecar: Sidecar) {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(scheme, this.draftFiles, { isCaseSensitive: true }),
      vscode.workspace.registerTextDocumentContentProvider(patchScheme, {
        provideTextDocumentContent: ({ query }) => this.reviews.find(({ key }) => key === query)?.proposal.diff ?? "",
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === scheme) this.changed.fire();
      }),
      sidecar.on("stet/proposed", ({ proposal }) => this.arrived.fire(this.add(proposal))),
      sidecar.on("stet/resolved", ({ id, status }) => this.end(status, (review) => review.proposal.id === id)),
      sidecar.onDidChangeState(() => {
        if (!sidecar.running) this.end("lost", () => true);
      }),
    );
  }

  add(proposal: Proposal): Review {
    const review = new Review(proposal, this.sidecar, this.draftFiles, () => this.changed.fire());
    this.reviews.push(review);
    this.changed.fire();
    return review;
  }

  /** The review and file that a side of a diff belongs to. */
  locate(uri: vscode.Uri): (Target & { index: number }) | undefined {
    const query = new URLSearchParams(uri.scheme === scheme ? uri.query : "");
    const review = this.reviews.find(({ key }) => key === query.get("review"));
    return review && { review, index: Number(query.get("file")) };
  }

  /** Whether this is a draft that no proposal has any more, such as one that the editor restored from an earlier run. */
  isOrphan(uri: vscode.Uri): boolean {
    return uri.scheme === scheme && !this.draftFiles.has(uri);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private end(outcome: Ending["outcome"], matches: (review: Review) => boolean): void {
    const ended = this.reviews.filter(matches);
    this.reviews = this.reviews.filter((review) => !matches(review));
    for (const review of ended) this.ended.fire({ review, outcome });
    this.changed.fire();
  }
}
