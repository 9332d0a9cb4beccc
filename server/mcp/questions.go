package mcp

import (
	"context"
	"crypto/rand"
	"reflect"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stet/guard/fault"
)

const (
	questionKey = "review"
	// maxOpenQuestions bounds those that a host dropped, of which it tells nothing.
	maxOpenQuestions = 32
)

// question is a review that goes to the host inside a result. The host asks the
// user, and sends the same request again with the answer and the token.
type question struct {
	call   *call
	form   *sdk.ElicitParams
	answer chan *sdk.ElicitResult
	token  string
	// request is the one whose result carried the question.
	request *sdk.CallToolParamsRaw
}

// questions checks answers, which the SDK passes on whether or not anything was asked.
type questions struct {
	mu   sync.Mutex
	open []*question
}

// await hands a question to whichever request waits on the call, and returns its answer.
func (q *questions) await(ctx context.Context, c *call, form *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	asked := &question{call: c, form: form, answer: make(chan *sdk.ElicitResult, 1), token: rand.Text()}
	c.question <- asked
	select {
	case answer := <-asked.answer:
		return answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (q *questions) pose(asked *question, request *sdk.CallToolParamsRaw) *sdk.CallToolResult {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.open) == maxOpenQuestions {
		q.open[0].call.cancel()
		q.open = slices.Delete(q.open, 0, 1)
	}
	asked.request = request
	q.open = append(q.open, asked)
	return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{questionKey: asked.form}, RequestState: asked.token}
}

// answer spends the request's token, and returns the call that it belongs to.
func (q *questions) answer(request *sdk.CallToolParamsRaw) (*call, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.IndexFunc(q.open, func(asked *question) bool { return asked.token == request.RequestState }); i >= 0 {
		asked := q.open[i]
		q.open = slices.Delete(q.open, i, i+1)
		if answer, _ := request.InputResponses[questionKey].(*sdk.ElicitResult); answer != nil && sameRequest(asked.request, request) {
			asked.answer <- answer
			return asked.call, nil
		}
		asked.call.cancel()
	}
	return nil, fault.New(fault.UnknownProposal, "this request answers no open question about it; nothing was done").
		WithHint("Call the tool again, without inputResponses and requestState.")
}

func sameRequest(a, b *sdk.CallToolParamsRaw) bool {
	first, _ := parseFields(a.Arguments)
	second, _ := parseFields(b.Arguments)
	return a.Name == b.Name && (len(first)+len(second) == 0 || reflect.DeepEqual(first, second))
}
