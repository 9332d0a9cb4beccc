// Text from assistants and file names passes through here before it is shown, so it can neither hide nor act.
import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";

/** Characters that draw nothing or reorder their neighbours, apart from tab and newline. */
export const hiddenCharacters = /(?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

export function visible(text: string): string {
  return text.replace(hiddenCharacters, (character) => {
    const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
    return `‹U+${hex.padStart(4, "0")}›`;
  });
}

export function oneLine(text: string): string {
  return visible(text).replaceAll("\n", "⏎").replaceAll("\t", "⇥");
}

/** For labels and notifications, where the editor reads `$(name)` as an icon and `[text](command:…)` as a button. */
export function label(text: string): string {
  return oneLine(text).replace(/([$\]])\(/g, "$1\u200a(");
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function byteSize(bytes: number): string {
  if (bytes < 1024) return count(bytes, "byte");
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

export function clockTime(epochMs: number): string {
  const time = new Date(epochMs);
  const today = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(vscode.env.language, { timeStyle: "short", dateStyle: today ? undefined : "medium" });
}

export function icon(name: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, color === undefined ? undefined : new vscode.ThemeColor(color));
}

/** The sidecar's name for a failure, such as `stale`. */
export function faultCode(error: unknown): string | undefined {
  return error instanceof ResponseError ? (error.data as { code?: string } | undefined)?.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function showError(error: unknown): void {
  // Without a button the editor cuts the message to one line.
  void vscode.window.showErrorMessage(label(`stet: ${messageOf(error)}`), "Close");
}
