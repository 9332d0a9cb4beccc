package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"stet/guard/fault"
	"stet/guard/settings"
	"stet/handlers"
	"stet/server"
	"stet/server/client"
	"stet/server/terminal"
	"stet/server/wire"
)

func newCallCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "call TOOL [JSON | - | key=value...]",
		Short: "Call one tool",
		Long: `Call one tool. The result is JSON when piped, and readable on a terminal.

If an editor or 'stet review' is open on the workspace, a change is reviewed
there. Otherwise this terminal asks. 'stet call TOOL --help' describes a tool.

Exit codes: 0 success, 1 the tool failed, 2 bad usage, 3 a review is needed.`,
		Example: `  stet call read_file path=main.go limit=20
  stet call search_text '{"query": "TODO", "glob": "*.go"}'
  stet call apply_changes - < changes.json`,
		ValidArgsFunction: completeCall,
	}
	flags := addCallFlags(command)
	command.RunE = func(_ *cobra.Command, words []string) error {
		if len(words) == 0 {
			return badUsage("name a tool; `stet tools` lists them")
		}
		tool, err := findTool(words[0])
		if err != nil {
			return err
		}
		arguments, err := parseArguments(command.Context(), tool, words[1:])
		if err == nil {
			err = flags.call(command, terminal.FindScreen(readsStdin(words[1:])), tool.Name, arguments)
		}
		return flags.report(err)
	}
	usualHelp := command.HelpFunc()
	command.SetHelpFunc(func(_ *cobra.Command, words []string) {
		style := terminal.StyleFor(os.Stdout)
		if tool := handlers.Lookup(command.Flags().Arg(0)); tool != nil {
			_ = printText(style.ToolHelp(tool) + "\n'stet call --help' lists the flags.\n")
			return
		}
		usualHelp(command, words)
		_ = printText("\n" + style.Tools(handlers.Catalogue(false)))
	})
	return command
}

// callFlags are those of a command that makes one call.
type callFlags struct {
	*workspaceFlags
	*output
	yes bool
}

func addCallFlags(command *cobra.Command) *callFlags {
	flags := &callFlags{workspaceFlags: addWorkspaceFlags(command), output: addOutputFlags(command)}
	command.Flags().BoolVarP(&flags.yes, "yes", "y", false, "commit without review, except what always needs a person")
	command.MarkFlagsMutuallyExclusive("yes", "auto-approve")
	return flags
}

// call makes the call and prints its result. screen is nil if no person can be asked.
func (f *callFlags) call(command *cobra.Command, screen *terminal.Screen, tool string, arguments []byte) error {
	ctx := command.Context()
	sidecar, hosted, err := f.connect(ctx, command.CommandPath(), screen != nil)
	if err != nil {
		return err
	}
	if hosted && tool == "run_command" && inBackground(arguments) {
		sidecar.Close()
		return fault.New(fault.InvalidArgument, "a background job would end with this call, which hosts its own sidecar").
			WithHint("Leave out background, or call without --yes while an editor or `stet review` is open on the workspace.")
	}
	var seen terminal.Seen
	var onProgress func(wire.Progress)
	progress := &terminal.Progress{Style: terminal.StyleFor(os.Stderr), To: os.Stderr}
	if terminal.IsTerminal(os.Stderr) {
		onProgress = progress.Report
	}
	result, err := sidecar.Tool(ctx, tool, arguments, onProgress)
	var pending wire.PendingResult
	if hosted && err == nil && json.Unmarshal(result, &pending) == nil && pending.Proposal != nil {
		seen.Diff = true
		result, err = decide(ctx, screen, sidecar, pending.Proposal, onProgress)
	}
	sidecar.Close() // before printing, since a closed pipe ends the process
	seen.Output = progress.End() && terminal.IsTerminal(os.Stdout)
	if err != nil {
		return err
	}
	return f.print(jsontext.Value(result), func(style terminal.Style) string { return style.Result(result, seen) })
}

// connect attaches to the workspace's sidecar, or else hosts one.
func (f *callFlags) connect(ctx context.Context, caller string, personPresent bool) (_ *client.Client, hosted bool, _ error) {
	options, err := f.serverOptions()
	if err != nil {
		return nil, false, err
	}
	if f.yes {
		options.Overrides["auto_approve"] = settings.ApproveAll
	} else if sidecar, err := f.attach(ctx, caller, options.Overrides); sidecar != nil || err != nil {
		return sidecar, false, err
	}
	sidecar, err := server.Host(ctx, options, client.Owner{Name: caller, Capabilities: wire.Capabilities{Review: true, Relay: !personPresent}})
	return sidecar, true, err
}

// attach returns nil if no sidecar serves the workspace.
func (f *callFlags) attach(ctx context.Context, caller string, overrides settings.Overrides) (*client.Client, error) {
	root, err := f.directory()
	if err != nil {
		return nil, err
	}
	return terminal.AttachToWorkspace(ctx, wire.AttachParams{Name: caller, Root: root, Settings: overrides})
}

// inBackground takes the spellings that the sidecar does.
func inBackground(arguments []byte) bool {
	var given struct {
		Background any `json:"background,case:ignore"`
	}
	_ = json.Unmarshal(arguments, &given)
	return strings.EqualFold(fmt.Sprint(given.Background), "true")
}

func decide(ctx context.Context, screen *terminal.Screen, sidecar *client.Client, proposal *wire.Proposal, onProgress func(wire.Progress)) ([]byte, error) {
	if screen != nil {
		return screen.Decide(ctx, sidecar, proposal, onProgress)
	}
	_ = sidecar.Call(ctx, wire.Reject, wire.RejectParams{ID: proposal.ID, Status: string(fault.NeedsReview)}, nil) // only so that the log says why
	return nil, fault.New(fault.NeedsReview, "a person must approve this, and no reviewer is there: %s", proposal.Title).With("proposal", proposal).
		WithHint("Run the call on a terminal, open the workspace in an editor with the stet plugin, or run `stet review` there. " +
			"--yes approves all but secrets, files that run code, permanent deletes and changes with a warning.")
}

// report prints a tool's failure as JSON, if that is what stdout takes.
func (f *callFlags) report(err error) error {
	if err == nil || isBadUsage(err) || interrupted(err) {
		return err
	}
	cause := fault.From(err)
	if !f.wantsJSON() {
		if proposal, ok := cause.Details["proposal"].(*wire.Proposal); ok {
			_ = printText(terminal.StyleFor(os.Stdout).Proposal(proposal))
		}
		return err
	}
	failure := map[string]any{}
	maps.Copy(failure, cause.Details)
	maps.Copy(failure, map[string]any{"is_error": true, "code": cause.Code, "message": cause.Message, "hint": cause.Hint})
	if printJSON(failure) != nil {
		return err
	}
	return reportedError{err}
}
