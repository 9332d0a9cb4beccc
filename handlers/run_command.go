package handlers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"stet/guard"
	"stet/guard/fault"
	"stet/guard/shell"
	"stet/handlers/change"
	"stet/handlers/jobs"
)

const (
	usualTimeout    = time.Minute
	maxTimeoutSecs  = 24 * 60 * 60
	maxChangedFiles = 200
)

type runCommandArguments struct {
	Command     string   `arg:"command,required" doc:"The command line, for bash (cmd.exe on Windows)."`
	WorkingDir  string   `arg:"working_dir" default:"." doc:"The directory to run in."`
	TimeoutSecs *float64 `arg:"timeout_secs" doc:"Seconds until it is stopped: 60 if absent, or no limit in the background."`
	Background  bool     `arg:"background" doc:"Return a job_id at once, for a server or a long task. Follow it with the job tool."`
	Unsandboxed bool     `arg:"unsandboxed" doc:"Run with no confinement. A person must approve; use it only after the sandbox got in the way."`
	Review      bool     `arg:"review" doc:"Ignore allow_commands, whose commands have no network and cannot read secrets."`
}

// commandAnswer is what the answers of foreground and background commands share.
type commandAnswer struct {
	Command      string   `json:"command"`
	WorkingDir   string   `json:"working_dir"`
	Sandbox      string   `json:"sandbox"`
	SandboxNote  string   `json:"sandbox_note,omitzero"`
	ByRule       bool     `json:"allowed_by_rule,omitzero"`
	UnsavedFiles []string `json:"unsaved_files"`
}

type backgroundResult struct {
	JobID string `json:"job_id"`
	commandAnswer
}

type foregroundResult struct {
	commandAnswer
	commandProgress
	FilesChanged     []string `json:"files_changed,omitzero"`
	FilesChangedMore int      `json:"files_changed_more,omitzero"`
}

var _ = declarePlanner(Tool{
	Name: "run_command",
	Description: "Run a shell command, such as a build, a test or git. Stdin is closed, each stream keeps its last 10 KiB, " +
		"and whatever the command starts ends with it, so use background rather than & for a server. " +
		"It sees files as they are on disk. To read, search or edit files, use the file tools.",
	Returns: "`{command, working_dir, exit_code, duration_ms, stdout, stderr, truncated, timed_out, sandbox, files_changed, unsaved_files}`, " +
		"or `{job_id}` in the background. A non-zero exit is a result, not an error. See [Commands](commands.md).",
	Risk: change.High,
}, planCommand)

func planCommand(_ context.Context, call *Call, arguments *runCommandArguments) (*change.Plan, error) {
	timeout, err := arguments.timeout()
	if err != nil {
		return nil, err
	}
	dir, err := locateWorkingDir(call, arguments.WorkingDir)
	if err != nil {
		return nil, err
	}
	command, err := shell.Prepare(shell.Request{
		Text: arguments.Command, Dir: dir, Scope: call.Scope, Settings: call.Settings,
		Unsandboxed: arguments.Unsandboxed, SkipRules: arguments.Review,
	})
	if err == nil && arguments.Background {
		err = call.Jobs.CheckRoom() // before a person is asked in vain
	}
	if err != nil {
		return nil, err
	}
	plan := &change.Plan{Title: commandTitle(arguments), Warnings: slices.Clone(command.Unenforced)}
	if arguments.Unsandboxed {
		plan.Warnings = append(plan.Warnings, "This command runs with no sandbox: it can do all that you can.")
	}
	plan.Command = &change.Command{
		Text: command.Text, Dir: dir, Sandbox: command.Sandbox, UnsavedFiles: unsavedFiles(call),
		AllowedByRule: command.ByRule, AlwaysAllow: command.SuggestedRule,
		Run: func(ctx context.Context, onOutput func(string)) (any, error) {
			spec := jobs.Spec{Command: command, Caller: call.Name, Holder: jobHolder(call), Background: arguments.Background, Timeout: timeout}
			return runCommand(ctx, call, spec, onOutput)
		},
	}
	return plan, nil
}

func (a *runCommandArguments) timeout() (time.Duration, error) {
	switch {
	case a.TimeoutSecs == nil && a.Background:
		return 0, nil
	case a.TimeoutSecs == nil:
		return usualTimeout, nil
	case *a.TimeoutSecs <= 0 || *a.TimeoutSecs > maxTimeoutSecs:
		return 0, fault.New(fault.InvalidArgument, "timeout_secs must be above 0 and at most %d, not %v", maxTimeoutSecs, *a.TimeoutSecs).
			WithHint("For a command with no time limit, use background: true and leave timeout_secs out.")
	}
	return max(seconds(*a.TimeoutSecs), time.Nanosecond), nil
}

func locateWorkingDir(call *Call, spelled string) (guard.Path, error) {
	dir, err := call.Locate(cmp.Or(spelled, "."))
	if err != nil {
		return dir, err
	}
	info, err := dir.Lstat()
	if err == nil && !info.IsDir() {
		err = fault.New(fault.NotADirectory, "the working directory %s is not a directory", dir)
	}
	return dir, err
}

func commandTitle(arguments *runCommandArguments) string {
	const maxCharacters = 80
	whole := strings.TrimSpace(arguments.Command)
	shown, _, _ := strings.Cut(whole, "\n")
	if shown = fmt.Sprintf("%.*s", maxCharacters, shown); shown != whole {
		shown += " …"
	}
	if arguments.Background {
		return "Run in the background: " + shown
	}
	return "Run " + shown
}

// unsavedFiles names the caller's files of which a command sees an older text than the editor has.
func unsavedFiles(call *Call) []string {
	names := []string{}
	for abs := range call.Workspace.Unsaved() {
		if path, err := call.Scope.Resolve(abs); err == nil && path.Label() == guard.Inside {
			names = append(names, path.String())
		}
	}
	slices.Sort(names)
	return names
}

func runCommand(ctx context.Context, call *Call, spec jobs.Spec, onOutput func(string)) (any, error) {
	command := spec.Command
	answer := commandAnswer{
		Command: command.Text, WorkingDir: command.Dir.String(), Sandbox: command.Sandbox, ByRule: command.ByRule,
		SandboxNote: strings.Join(slices.Concat(command.Unenforced, command.Gaps()), " "), UnsavedFiles: unsavedFiles(call),
	}
	var before *jobs.Snapshot
	if !spec.Background {
		before, spec.Progress = call.Jobs.TakeSnapshot(call.Scope), onOutput
	}
	run, err := call.Jobs.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	if spec.Background {
		return backgroundResult{run.Job().ID, answer}, nil
	}
	<-run.Done()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	changed := before.ChangedSince()
	shown := min(len(changed), maxChangedFiles)
	report := run.Look()
	answer.SandboxNote = strings.TrimSpace(answer.SandboxNote + " " + report.Note)
	return foregroundResult{answer, progressOf(report), changed[:shown], len(changed) - shown}, nil
}
