package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stet/guard/fault"
	"stet/server/terminal"
	"stet/server/wire"
)

const (
	maxShownDiffBytes = 256 << 10
	answerSchema      = `{"type":"object","properties":{"comment":{"type":"string","title":"Comment",` +
		`"description":"An optional note for the assistant. Accepting approves the proposal whatever it says."}}}`
)

// review takes a result of the hosted sidecar. If it is a proposal, the user
// decides it through the MCP host, and the outcome takes its place.
func (s *service) review(ctx context.Context, request *sdk.CallToolRequest, c *call, report func(wire.Progress)) ([]byte, error) {
	var held wire.PendingResult
	if !bytes.Contains(c.result, []byte(`"proposal":`)) || json.Unmarshal(c.result, &held) != nil || held.Status != wire.Pending {
		return c.result, nil
	}
	proposal := held.Proposal
	report(wire.Progress{ProposalID: proposal.ID})
	answer, err := s.ask(ctx, request, c, &sdk.ElicitParams{Message: describeProposal(*proposal, bytes.Clone(c.arguments)), RequestedSchema: jsontext.Value(answerSchema)})
	c.setActivity("")
	ending := wire.Withdrawn
	if fault.Is(err, fault.NeedsReview) {
		ending = string(fault.NeedsReview)
	}
	if err == nil {
		ending = "" // a person decided
		comment, _ := answer.Content["comment"].(string)
		if err = refusal(answer.Action, comment); err == nil {
			return c.sidecar.Commit(ctx, wire.CommitParams{ID: proposal.ID, Comment: comment}, report)
		}
	}
	_ = c.sidecar.Call(context.WithoutCancel(ctx), wire.Reject, wire.RejectParams{ID: proposal.ID, Status: ending}, &wire.Resolution{})
	if cause, ok := errors.AsType[*fault.Error](err); ok && len(proposal.Warnings) > 0 {
		cause.Message += "\nWarning: " + strings.Join(proposal.Warnings, " ") // often the assistant can fix this itself
	}
	return nil, err
}

func refusal(action, comment string) error {
	switch {
	case action == "accept":
		return nil
	case action != "decline":
		return fault.New(fault.Rejected, "the user closed the question without approving; nothing was done")
	case comment != "":
		return fault.New(fault.Rejected, "the user declined: %s", comment).With("reason", comment)
	}
	return fault.New(fault.Rejected, "the user declined; nothing was done")
}

func (s *service) ask(ctx context.Context, request *sdk.CallToolRequest, c *call, form *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	if offered := request.ClientCapabilities(); offered == nil || offered.Elicitation == nil || offered.Elicitation.Form == nil && offered.Elicitation.URL != nil {
		return nil, noReviewer("this MCP host cannot ask the user")
	}
	if asksInResults(request.Session) {
		return s.questions.await(ctx, c, form)
	}
	answer, err := request.Session.Elicit(ctx, form)
	if err != nil && ctx.Err() == nil {
		return nil, noReviewer(fmt.Sprintf("this MCP host failed to ask the user (%v)", err))
	}
	return answer, cmp.Or(ctx.Err(), err)
}

func noReviewer(why string) error {
	return fault.New(fault.NeedsReview, "a person must approve this, but no editor is attached and %s; nothing was done", why).
		WithHint("If a warning shows a mistake, correct the call. Else ask the user to open the workspace in an editor with the stet plugin " +
			"or to run `stet review` there, then call again. " +
			"They can also start `stet mcp` with --auto-approve edits or all, which covers neither secrets nor changes with a warning.")
}

// describeProposal puts all that came from the assistant in one code block,
// because some hosts read the message as Markdown.
func describeProposal(proposal wire.Proposal, arguments jsontext.Value) string {
	heading := "Accept to approve this " + proposal.Kind + ", or decline it."
	if hidden := len(proposal.Diff) - maxShownDiffBytes; hidden > 0 {
		heading += fmt.Sprintf(" The last %d bytes of the diff are NOT shown. To see them, decline and use an editor or `stet review`.", hidden)
		proposal.Diff = strings.ToValidUTF8(proposal.Diff[:maxShownDiffBytes], "")
	}
	shown := strings.TrimSpace(terminal.Style{}.Proposal(&proposal))
	if slices.ContainsFunc(proposal.Files, func(file wire.File) bool { return file.Secret && file.Action != "read" }) {
		// The diff leaves out a secret's text. The arguments hold only what the assistant knows already.
		_ = arguments.Format(jsontext.WithIndent("  "))
		shown += "\n\nThe assistant's request: " + wire.Visible(string(arguments))
	}
	return heading + "\n\n" + fenced(shown)
}

func fenced(block string) string {
	fence := "```"
	for strings.Contains(block, fence) {
		fence += fence
	}
	return fence + "\n" + block + "\n" + fence
}
