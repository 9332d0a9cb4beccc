package handlers

import (
	"context"
	"time"

	"stet/handlers/jobs"
)

const maxWaitSecs = 600

type jobArguments struct {
	JobID    string  `arg:"job_id,required" doc:"The id that run_command gave."`
	WaitSecs float64 `arg:"wait_secs" default:"0" min:"0" doc:"Wait up to this long, 600 at most, for the job to end."`
	Stop     bool    `arg:"stop" doc:"Stop the job and all that it started."`
}

// commandProgress is how far a command has got.
type commandProgress struct {
	ExitCode   *int   `json:"exit_code"`
	DurationMS *int64 `json:"duration_ms,omitzero"`
	Stdout     string `json:"stdout"`
	Stderr     string `json:"stderr"`
	Truncated  bool   `json:"truncated"`
	TimedOut   bool   `json:"timed_out"`
	Stopped    bool   `json:"stopped,omitzero"`
	Hint       string `json:"hint,omitzero"`
}

type jobResult struct {
	JobID       string `json:"job_id"`
	Running     bool   `json:"running"`
	SandboxNote string `json:"sandbox_note,omitzero"`
	commandProgress
}

var _ = declareReader(Tool{
	Name:        "job",
	Description: "Look at, wait for or stop a background job. Gives the output since the last look.",
	Returns:     "`{job_id, running, exit_code, stdout, stderr, truncated, timed_out}`. `exit_code` is null while it runs.",
}, lookAtJob)

func lookAtJob(ctx context.Context, call *Call, arguments *jobArguments) (any, error) {
	run, err := call.Jobs.Find(arguments.JobID, jobHolder(call))
	if err != nil {
		return nil, err
	}
	if arguments.Stop {
		run.Stop()
	}
	select {
	case <-run.Done():
	case <-time.After(seconds(min(arguments.WaitSecs, maxWaitSecs))):
	case <-ctx.Done():
		return nil, ctx.Err() // the output stays for the next look
	}
	report := run.Look()
	return jobResult{arguments.JobID, report.Outcome == nil, report.Note, progressOf(report)}, nil
}

// jobHolder is not the connection, because each `stet call` makes a new one. The owner holds every job.
func jobHolder(call *Call) string {
	if !call.Attached {
		return ""
	}
	return call.Name + "\x00" + call.Scope.Root()
}

func progressOf(report jobs.Report) commandProgress {
	progress := commandProgress{Stdout: report.Stdout, Stderr: report.Stderr, Truncated: report.Truncated, Hint: report.Hint}
	if outcome := report.Outcome; outcome != nil {
		progress.ExitCode, progress.DurationMS = new(outcome.ExitCode), new(outcome.Duration.Milliseconds())
		progress.TimedOut, progress.Stopped = outcome.TimedOut, outcome.Stopped
	}
	return progress
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }
