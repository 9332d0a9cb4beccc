package terminal

import (
	"context"
	"errors"
	"slices"
	"sync"

	"stet/server/wire"
)

// errEnded interrupts the review of a proposal that no longer waits.
var errEnded = errors.New("the proposal ended")

// queue holds the waiting proposals. The first is the one under review.
type queue struct {
	mu        sync.Mutex
	proposals []*wire.Proposal
	endReview context.CancelCauseFunc
}

func (q *queue) add(proposal *wire.Proposal) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.proposals = append(q.proposals, proposal)
}

// first returns nil, or the proposal to review and a context that ends when it is removed.
func (q *queue) first(ctx context.Context) (*wire.Proposal, context.Context) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.proposals) == 0 {
		return nil, nil
	}
	ctx, q.endReview = context.WithCancelCause(ctx)
	return q.proposals[0], ctx
}

// remove returns nil if the proposal was not there.
func (q *queue) remove(id string) *wire.Proposal {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.removeLocked(id)
}

func (q *queue) removeLocked(id string) *wire.Proposal {
	at := slices.IndexFunc(q.proposals, func(p *wire.Proposal) bool { return p.ID == id })
	if at < 0 {
		return nil
	}
	if at == 0 && q.endReview != nil {
		q.endReview(errEnded)
	}
	removed := q.proposals[at]
	q.proposals = slices.Delete(q.proposals, at, at+1)
	return removed
}

func (q *queue) moveToBack(id string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if proposal := q.removeLocked(id); proposal != nil {
		q.proposals = append(q.proposals, proposal)
	}
}

func (q *queue) all() []*wire.Proposal {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.proposals)
}

func (q *queue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.proposals)
}
