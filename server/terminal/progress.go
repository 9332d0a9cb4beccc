package terminal

import (
	"io"
	"sync"

	"stet/server/wire"
)

// Progress shows a call's progress reports as they come: that a review waits, and a command's output.
type Progress struct {
	Style Style
	To    io.Writer

	mu        sync.Mutex
	announced bool
	sawOutput bool
	unended   string
}

// Report takes one report.
func (p *Progress) Report(report wire.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if report.ProposalID == "" {
		var whole string
		whole, p.unended = wholeLines(p.unended + report.Message)
		p.sawOutput = true
		_, _ = io.WriteString(p.To, p.Style.block("", plain, whole))
	} else if !p.announced {
		p.announced = true
		_, _ = io.WriteString(p.To, p.Style.Note("Waiting for a decision in the editor or `stet review`. Ctrl-C withdraws the proposal."))
	}
}

// End shows the last of the output, and reports whether there was any.
func (p *Progress) End() (sawOutput bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, _ = io.WriteString(p.To, p.Style.block("", plain, p.unended))
	p.unended = ""
	return p.sawOutput
}
