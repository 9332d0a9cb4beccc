package terminal

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"stet/guard/fault"
	"stet/server/client"
	"stet/server/rpc"
	"stet/server/wire"
)

// Reviewer is the owner of a sidecar for a person who has no editor plugin. It
// shows assistants' proposals one at a time, oldest first, and what happens between them.
type Reviewer struct {
	screen *Screen
	queue  queue
	feed   feed
}

// NewReviewer reviews on screen.
func NewReviewer(screen *Screen) *Reviewer {
	return &Reviewer{screen: screen, feed: feed{style: screen.Style, jobs: map[string]*runningJob{}}}
}

// Owner is how the reviewer introduces itself to its sidecar.
func (r *Reviewer) Owner() client.Owner {
	return client.Owner{Name: "stet review", Capabilities: wire.Capabilities{Review: true}, Handle: r.handle}
}

func (r *Reviewer) handle(_ context.Context, method string, params []byte) (any, error) {
	defer r.screen.wake()
	switch method {
	case wire.Proposed:
		var event wire.PendingResult
		if json.Unmarshal(params, &event) == nil && event.Proposal != nil {
			r.queue.add(event.Proposal)
		}
	case wire.Resolved:
		r.resolved(params)
	case wire.Changed:
		r.feed.changed(params)
	case wire.JobChanged:
		r.feed.jobChanged(params)
	case wire.JobOutput:
		r.feed.jobOutput(params)
	case "window/showMessage":
		var event struct {
			Message string `json:"message"`
		}
		if json.Unmarshal(params, &event) == nil {
			r.feed.add(r.screen.block("! ", yellow, event.Message))
		}
	default:
		return nil, rpc.UnknownMethod(method)
	}
	return nil, nil
}

func (r *Reviewer) resolved(params []byte) {
	var event wire.Resolution
	if json.Unmarshal(params, &event) != nil {
		return
	}
	if proposal := r.queue.remove(event.ID); proposal != nil && event.Status == wire.Withdrawn {
		r.feed.add(r.screen.line(yellow, "Withdrawn by %s: %s", proposal.Caller, proposal.Title))
	}
}

// Run reviews until the person quits, ctx ends or the sidecar does.
func (r *Reviewer) Run(ctx context.Context, sidecar *client.Client) error {
	var status wire.StatusResult
	if err := sidecar.Call(ctx, wire.Status, nil, &status); err != nil {
		return err
	}
	if status.Socket == "" {
		return fault.New(fault.IO, "the sidecar could not open its socket, so no assistant can reach it").WithHint("`stet doctor` says why.")
	}
	if err := r.screen.takeKeys(); err != nil {
		return err
	}
	defer r.screen.releaseKeys()
	r.screen.print(r.screen.wrap(bold, "stet review  ") + r.screen.line(plain, "%s", status.Root) +
		r.screen.Note("auto-approve: %s · sandbox: %s", status.AutoApprove, status.Sandbox) +
		r.screen.Note("Assistants reach this terminal through `stet mcp` and `stet call`."))

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		<-sidecar.Done()
		stop(errors.New("the sidecar ended"))
	}()
	for {
		r.screen.print(r.feed.take())
		var err error
		if proposal, whileWaiting := r.queue.first(ctx); proposal != nil {
			err = r.review(ctx, whileWaiting, &review{sitting: ctx, screen: r.screen, sidecar: sidecar, proposal: proposal, queue: &r.queue})
		} else {
			err = r.idle(ctx, sidecar)
		}
		if err != nil {
			return err
		}
	}
}

// idle waits for one key or for news.
func (r *Reviewer) idle(ctx context.Context, sidecar *client.Client) error {
	jobs, status := r.feed.runningJobs(), "Waiting for proposals · q quit "
	if len(jobs) > 0 {
		status = count(len(jobs), "command") + " running · x stop · q quit "
	}
	r.screen.ask(r.screen.wrap(dim, status))
	key, err := r.screen.key(ctx)
	switch key {
	case "q":
		return errQuit
	case "x":
		for _, id := range jobs {
			_ = sidecar.Call(ctx, wire.StopJob, map[string]string{"job_id": id}, nil) // it may have just ended
		}
	}
	return err
}

// review returns once the proposal has left the front of the queue.
func (r *Reviewer) review(ctx, whileWaiting context.Context, current *review) error {
	id := current.proposal.ID
	current.show()
	for {
		outcome, err := current.decide(whileWaiting)
		switch {
		case errors.Is(context.Cause(whileWaiting), errEnded):
			r.screen.distrustKeys(noticeDelay)
			return nil
		case err != nil:
			return err
		case outcome == skipped:
			r.queue.moveToBack(id)
			return nil
		case outcome == rejected:
			err = current.sidecar.Call(ctx, wire.Reject, wire.RejectParams{ID: id, Reason: current.reason}, nil)
		case current.proposal.Command != "":
			err = r.startCommand(ctx, whileWaiting, current)
		default:
			_, err = current.sidecar.Commit(ctx, current.draft, nil)
		}
		if err != nil {
			r.screen.print(r.screen.Failure(err))
		}
		if !current.stillWaits(ctx, err) {
			r.queue.remove(id)
			return nil
		}
	}
}

// startCommand returns when the command has started, for its commit answers only when it ends.
func (r *Reviewer) startCommand(ctx, whileWaiting context.Context, current *review) error {
	answered := make(chan error)
	go func() {
		_, err := current.sidecar.Commit(ctx, current.draft, nil)
		select {
		case answered <- err:
		case <-whileWaiting.Done():
			if err != nil {
				r.feed.add(r.screen.Failure(err))
				r.screen.wake()
			}
		}
	}()
	select {
	case err := <-answered:
		return err
	case <-whileWaiting.Done():
		return nil
	}
}
