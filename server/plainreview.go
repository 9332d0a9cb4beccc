package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"stet/guard/fault"
	"stet/guard/settings"
	"stet/handlers/change"
	"stet/server/wire"
)

const (
	approveTitle = "Approve"
	rejectTitle  = "Reject"
)

// announce puts an assistant's proposal before the owner. ctx ends with the proposal.
func (s *sidecar) announce(ctx context.Context, shown *wire.Proposal) {
	select {
	case <-s.ready:
	case <-s.closing:
		return
	case <-ctx.Done():
		return
	}
	_ = s.owner.Notify(wire.Proposed, wire.PendingResult{Proposal: shown})
	if !s.abilities.Review {
		s.assistants.Go(func() { s.reviewPlainly(ctx, shown) })
	}
}

// reviewPlainly gets a decision from an editor that has no plugin, with standard requests alone.
func (s *sidecar) reviewPlainly(ctx context.Context, shown *wire.Proposal) {
	desk := s.service.Desk
	question := fmt.Sprintf("stet: %s asks (%s risk): %s.", wire.VisibleLine(shown.Caller), shown.Risk, wire.VisibleLine(shown.Title))
	if shown.Kind == "command" {
		question += fmt.Sprintf(" Command: %s (in %s, confinement: %s).", wire.VisibleLine(shown.Command), wire.VisibleLine(shown.WorkingDir), shown.Sandbox)
	}
	for _, warning := range shown.Warnings {
		question += " " + wire.VisibleLine(warning)
	}
	if shown.Diff != "" {
		path := filepath.Join(settings.RunDir(), shown.ID+".diff")
		if err := os.WriteFile(path, []byte(wire.Visible(shown.Diff)), 0o600); err != nil {
			_ = desk.End(shown.ID, change.Failed, fault.New(fault.NeedsReview, "the diff could not be shown for review: %v", err))
			return
		}
		defer os.Remove(path)
		var opened protocol.ShowDocumentResult
		_ = editor{s}.ask(ctx, editorAnswerTimeout, "window/showDocument", protocol.ShowDocumentParams{URI: uri.File(path), TakeFocus: new(false)}, &opened)
		if !opened.Success {
			question += " The diff is in " + path
		}
	}
	var chosen protocol.MessageActionItem
	err := s.owner.Call(ctx, "window/showMessageRequest", protocol.ShowMessageRequestParams{
		Type: protocol.MessageTypeInfo, Message: withoutLinks(question),
		Actions: []protocol.MessageActionItem{{Title: approveTitle}, {Title: rejectTitle}},
	}, &chosen)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		_ = desk.End(shown.ID, change.Failed, fault.New(fault.NeedsReview, "the editor could not ask for a review, so nothing was changed: %v", err))
	case chosen.Title == approveTitle:
		if _, err := desk.Approve(ctx, shown.ID, change.Decision{}); err != nil && ctx.Err() == nil {
			s.warnOwner(shown.Title + ": " + err.Error())
		}
	case chosen.Title == rejectTitle:
		_ = desk.Reject(shown.ID, "")
	default: // such an editor has no queue from which to open it again
		_ = desk.Reject(shown.ID, "the question was dismissed")
	}
}

// withoutLinks keeps text from becoming a link in editors that read Markdown in messages.
func withoutLinks(message string) string { return strings.ReplaceAll(message, "](", "] (") }
