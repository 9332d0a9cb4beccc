package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"stet/guard/fault"
	"stet/server/client"
	"stet/server/wire"
)

// verdict is how a person leaves a proposal.
type verdict int

const (
	undecided verdict = iota
	approved
	rejected
	skipped
)

// review is one proposal in front of a person, and what they have made of it so far.
type review struct {
	// sitting outlasts the proposal. A line is read under it, so that if the
	// proposal ends meanwhile, the rest of the line is not taken for keys.
	sitting  context.Context
	screen   *Screen
	sidecar  *client.Client
	proposal *wire.Proposal
	// queue is nil for the single proposal of a call.
	queue  *queue
	draft  wire.CommitParams
	reason string
}

// choice is a key that the person may press now.
type choice struct {
	key, label string
	act        func(context.Context) (verdict, error)
}

func just(outcome verdict) func(context.Context) (verdict, error) {
	return func(context.Context) (verdict, error) { return outcome, nil }
}

func (r *review) show() {
	r.draft = wire.CommitParams{ID: r.proposal.ID}
	r.screen.print("\n" + r.screen.Proposal(r.proposal))
}

// decide asks until the person approves, rejects or skips. It tells the sidecar nothing.
func (r *review) decide(ctx context.Context) (verdict, error) {
	if err := r.screen.settle(ctx); err != nil {
		return undecided, err
	}
	for {
		outcome, err := r.choose(ctx, r.question, r.choices())
		if cause, ok := errors.AsType[*fault.Error](err); ok && ctx.Err() == nil {
			r.screen.print(r.screen.Failure(cause))
			err = r.screen.settle(ctx) // an editor that failed may have left keys unread
		}
		if err != nil || outcome != undecided {
			return outcome, err
		}
	}
}

func (r *review) amended() bool { return r.draft.Hunks != nil || len(r.draft.Contents) > 0 }

func (r *review) question() string {
	question := r.screen.wrap(bold, "Approve?")
	if r.amended() {
		question = r.screen.wrap(bold, "Approve as amended?")
	}
	question += " [y/n]"
	if r.queue != nil && r.queue.length() > 1 {
		question += r.screen.wrap(dim, fmt.Sprintf(" (%d more waiting)", r.queue.length()-1))
	}
	return question + " "
}

func (r *review) choices() []choice {
	var choices []choice
	offer := func(possible bool, key, label string, act func(context.Context) (verdict, error)) {
		if possible {
			choices = append(choices, choice{key, label, act})
		}
	}
	hunks := 0
	for _, file := range r.proposal.Files {
		hunks += len(file.Hunks)
	}
	offer(true, "y", "approve", just(approved))
	offer(true, "n", "reject", just(rejected))
	offer(true, "r", "reject with a reason", r.rejectWithReason)
	offer(r.queue != nil, "c", "approve with a comment", r.approveWithComment)
	offer(r.proposal.AlwaysAllow != "", "a", "always allow `"+r.proposal.AlwaysAllow+"`", r.allowAlways)
	offer(hunks > 1 && len(r.draft.Contents) == 0, "h", "choose hunks", r.chooseHunks)
	offer(len(editablePaths(r.proposal)) > 0, "e", "edit", r.amend)
	offer(r.amended(), "u", "start over", r.startOver)
	offer(!r.amended() && strings.Count(r.proposal.Diff, "\n")+strings.Count(r.proposal.Command, "\n") > shortProposalLines, "v", "view in a pager", r.page)
	offer(r.queue != nil, "s", "skip", just(skipped))
	offer(r.queue != nil, "l", "list the queue", r.listQueue)
	offer(r.queue != nil, "q", "quit", func(context.Context) (verdict, error) { return undecided, errQuit })
	return choices
}

// choose lists the choices, waits for the key of one, and does what it says.
func (r *review) choose(ctx context.Context, question func() string, choices []choice) (verdict, error) {
	r.screen.print(r.screen.legend(choices))
	for {
		r.screen.ask(question())
		key, err := r.screen.key(ctx)
		if err != nil {
			return undecided, err
		}
		for _, offered := range choices {
			if offered.key == key {
				r.screen.print(question() + r.screen.line(plain, "%s", offered.label))
				return offered.act(ctx)
			}
		}
	}
}

func (s *Screen) legend(choices []choice) string {
	var out strings.Builder
	width, column := s.width(), 0
	for _, offered := range choices {
		needed := len(offered.key) + len(offered.label) + 3
		if column > 0 && column+needed > width {
			out.WriteString("\n")
			column = 0
		}
		out.WriteString("  " + s.wrap(cyan, offered.key) + " " + s.paint(dim, offered.label))
		column += needed
	}
	return out.String() + "\n"
}

func (r *review) rejectWithReason(ctx context.Context) (verdict, error) {
	return r.explain(ctx, "Reason: ", &r.reason, rejected)
}

func (r *review) approveWithComment(ctx context.Context) (verdict, error) {
	return r.explain(ctx, "Comment: ", &r.draft.Comment, approved)
}

func (r *review) explain(ctx context.Context, prompt string, words *string, outcome verdict) (verdict, error) {
	line, entered := r.screen.readLine(r.sitting, prompt)
	if !entered {
		return undecided, context.Cause(ctx)
	}
	*words = line
	return outcome, nil
}

func (r *review) allowAlways(context.Context) (verdict, error) {
	r.draft.AlwaysAllow = true
	return approved, nil
}

func (r *review) startOver(context.Context) (verdict, error) {
	r.show()
	return undecided, nil
}

func (r *review) page(ctx context.Context) (verdict, error) {
	if err := r.screen.page(r.screen.Proposal(r.proposal)); err != nil {
		return undecided, err
	}
	return undecided, r.screen.settle(ctx)
}

func (r *review) listQueue(context.Context) (verdict, error) {
	for i, waiting := range r.queue.all() {
		r.screen.print(r.screen.paint(plain, fmt.Sprintf("%3d. %s", i+1, waiting.Title)) + r.screen.Note("  %s · %s risk", waiting.Caller, waiting.Risk))
	}
	return undecided, nil
}

// stillWaits reports whether the sidecar kept a proposal whose commit failed, so the person can correct it.
func (r *review) stillWaits(ctx context.Context, failure error) bool {
	if !fault.Is(failure, fault.InvalidArgument) && !fault.Is(failure, fault.Encoding) {
		return false
	}
	return r.sidecar.Call(ctx, wire.Preview, wire.PreviewParams{ID: r.proposal.ID}, &wire.PreviewResult{}) == nil
}

// Decide shows the proposal of an owner's own call, and commits or rejects it as the person says.
func (s *Screen) Decide(ctx context.Context, sidecar *client.Client, proposal *wire.Proposal, onProgress func(wire.Progress)) ([]byte, error) {
	r := &review{sitting: ctx, screen: s, sidecar: sidecar, proposal: proposal}
	for shown := false; ; shown = true {
		if err := s.takeKeys(); err != nil {
			return nil, err
		}
		if !shown {
			r.show()
		}
		outcome, err := r.decide(ctx)
		s.releaseKeys() // from here Ctrl-C is a signal again, and stops a command
		if err != nil {
			return nil, err
		}
		if outcome == rejected {
			if err := sidecar.Call(ctx, wire.Reject, wire.RejectParams{ID: proposal.ID, Reason: r.reason}, nil); err != nil {
				return nil, err
			}
			return nil, fault.New(fault.Rejected, "the proposal was rejected").WithHint("Nothing was changed.").With("reason", r.reason)
		}
		result, err := sidecar.Commit(ctx, r.draft, onProgress)
		if !r.stillWaits(ctx, err) {
			return result, err
		}
		s.print(s.Failure(err))
	}
}
