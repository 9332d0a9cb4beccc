// How proposals are put into words, the same on every screen.
import { byteSize } from "../display";
import type { Proposal, ProposedFile } from "../protocol";

export function byline({ caller, risk }: Proposal): string {
  return `${caller} · ${risk} risk`;
}

export function isTextEdit(file: ProposedFile): boolean {
  return !file.binary && (file.action === "create" || file.action === "modify");
}

export function effect(file: ProposedFile): string {
  switch (file.action) {
    case "create":
      return file.binary ? `new, ${byteSize(file.size ?? 0)}` : `new, +${file.added ?? 0}`;
    case "modify":
      return file.binary ? `replaced, ${byteSize(file.size ?? 0)}` : `+${file.added ?? 0} −${file.removed ?? 0}`;
    case "rename":
      return `renamed from ${file.old_path ?? ""}`;
    case "delete":
      return "moved to the trash";
    case "remove":
      return "deleted for good";
    case "read":
      return "read";
  }
}
