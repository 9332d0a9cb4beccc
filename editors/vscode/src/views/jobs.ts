// Running and recent commands, each with its live output and a way to stop it.
import * as vscode from "vscode";
import { registerCommands } from "../commands";
import { icon, oneLine } from "../display";
import { type Content, html, Page, type Placement } from "../page";
import type { Job } from "../protocol";
import { directoryFact } from "../review/card";
import type { Queue } from "../review/queue";
import { outOfTheWay } from "../review/screen";
import type { Sidecar } from "../sidecar";
import { List, type Row } from "./list";

const keptOutputCharacters = 200_000;
const keptFinishedJobs = 10;
const redrawIntervalMs = 100;

interface Run extends Job {
  output: string;
  stopRequested?: boolean;
}

export class Jobs implements vscode.Disposable {
  /** Newest first. */
  private runs: Run[] = [];
  private readonly list = new List(() => this.runs, jobRow);
  readonly onDidChange = this.list.onDidChangeTreeData;

  private shown?: { run: Run; page: Page };
  private redraw?: NodeJS.Timeout;
  /** The command that the person has just approved, whose output they will want to see. */
  private awaitedCommand?: string;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    sidecar: Sidecar,
    queue: Queue,
    private readonly extensionUri: vscode.Uri,
  ) {
    this.subscriptions = vscode.Disposable.from(
      vscode.window.registerTreeDataProvider("stet.jobs", this.list),
      sidecar.on("stet/jobChanged", ({ job }) => this.update(job)),
      sidecar.on("stet/jobOutput", ({ job_id, text }) => this.append(job_id, text)),
      sidecar.onDidChangeState(() => {
        if (sidecar.running) return;
        for (const run of this.running) this.update({ ...run, running: false, exit_code: null });
        // The next sidecar may use the same ids.
        for (const run of this.runs) run.job_id = "";
      }),
      queue.onDidEnd(({ review, outcome }) => {
        this.awaitedCommand =
          outcome === "committed" && queue.reviews.length === 0 ? review.proposal.command : undefined;
      }),
      registerCommands({
        showJob: async (run?: Run) => {
          run ??= await this.list.pick("Show the output of which command?", "No command has run.");
          if (run)
            this.show(run, {
              viewColumn: this.shown?.page.panel.viewColumn ?? vscode.ViewColumn.Active,
              preserveFocus: false,
            });
        },
        stopJob: async (run?: Run) => {
          run ??= await this.list.pick("Stop which command?", "No command is running.", ({ running }) => running);
          if (!run?.running) return;
          run.stopRequested = true;
          await sidecar.request("stet/stopJob", { job_id: run.job_id });
        },
      }),
    );
  }

  get running(): Job[] {
    return this.runs.filter((run) => run.running);
  }

  dispose(): void {
    this.subscriptions.dispose();
    this.shown?.page.panel.dispose();
  }

  private update(job: Job): void {
    const known = this.runs.find((run) => run.job_id === job.job_id);
    const run = Object.assign(known ?? { output: "" }, job);
    if (!known) this.runs.unshift(run);
    const forgotten = this.runs.filter(({ running }) => !running).slice(keptFinishedJobs);
    this.runs = this.runs.filter((other) => !forgotten.includes(other));
    if (!known && job.command === this.awaitedCommand) {
      this.awaitedCommand = undefined;
      this.show(run, outOfTheWay("card"));
    }
    this.list.refresh();
    this.shown?.page.refresh();
  }

  private append(jobId: string, text: string): void {
    const run = this.runs.find(({ job_id }) => job_id === jobId);
    if (!run) return;
    run.output = (run.output + text).slice(-keptOutputCharacters);
    if (run !== this.shown?.run) return;
    this.redraw ??= setTimeout(() => {
      this.redraw = undefined;
      this.shown?.page.refresh();
    }, redrawIntervalMs);
  }

  private show(run: Run, placement: Placement): void {
    const previous = this.shown?.page;
    const page = new Page(
      "job",
      this.extensionUri,
      placement,
      () => renderJob(run),
      () => void vscode.commands.executeCommand("stet.stopJob", run),
    );
    this.shown = { run, page };
    page.panel.onDidDispose(() => {
      if (this.shown?.page === page) this.shown = undefined;
    });
    void page.opened.then(() => previous?.panel.dispose() as unknown);
  }
}

function stateOf({ running, exit_code, stopRequested }: Run): { text: string; style: string; icon: vscode.ThemeIcon } {
  if (running) return { text: "running", style: "running", icon: icon("loading~spin") };
  if (exit_code === 0) return { text: "exit 0", style: "succeeded", icon: icon("pass", "testing.iconPassed") };
  if (stopRequested || typeof exit_code !== "number")
    return { text: "stopped", style: "quiet", icon: icon("circle-slash") };
  return { text: `exit ${exit_code}`, style: "failed", icon: icon("error", "testing.iconFailed") };
}

function jobRow(run: Run): Row {
  const state = stateOf(run);
  return {
    label: oneLine(run.command),
    description: `${state.text} · ${oneLine(run.caller)}`,
    iconPath: state.icon,
    contextValue: run.running ? "stet.running" : undefined,
    command: { title: "Show Output", command: "stet.showJob", arguments: [run] },
  };
}

function renderJob(run: Run): Content {
  const state = stateOf(run);
  const body = html`
    <h1>Command output</h1>
    <p class="byline">
      <span class="badge ${state.style}">${state.text}</span><span>from <b>${oneLine(run.caller)}</b></span>
    </p>
    <pre class="subject">${run.command}</pre>
    <dl>${directoryFact(run.working_dir)}</dl>
    ${run.running && html`<div class="actions"><button data-action="stop">Stop</button></div>`}
  `;
  return { title: `Output: ${oneLine(run.command).slice(0, 30)}`, body, output: run.output };
}
