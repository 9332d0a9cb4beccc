package mcp

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stet/server/rpc"
	"stet/server/wire"
)

const (
	jobTool     = "job"
	commandTool = "run_command"
	// keptOutcomes is how many finished calls stay ready to be collected.
	keptOutcomes = 128
)

// jobs knows what each job id stands for: a call that outlasted its request,
// or a background command in one of the sidecars.
type jobs struct {
	mu         sync.Mutex
	lastNumber int
	calls      []*call
	homes      map[string]*sidecar
}

// park gives the call a job id, if it has none yet.
func (j *jobs) park(c *call) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Contains(j.calls, c) {
		if oldest := slices.IndexFunc(j.calls, (*call).finished); oldest >= 0 && len(j.calls) >= keptOutcomes {
			j.calls = slices.Delete(j.calls, oldest, oldest+1)
		}
		j.lastNumber++
		j.calls = append(j.calls, c)
		c.mu.Lock()
		c.jobID = "call-" + strconv.Itoa(j.lastNumber)
		c.mu.Unlock()
	}
	return c.jobID
}

func (j *jobs) parked(id string) *call {
	j.mu.Lock()
	defer j.mu.Unlock()
	if i := slices.IndexFunc(j.calls, func(c *call) bool { return c.jobID == id }); i >= 0 {
		return j.calls[i]
	}
	return nil
}

// noteStarted remembers where a command runs, if it went to the background.
func (j *jobs) noteStarted(c *call) {
	result, _ := parseFields(c.result)
	id := result.text("job_id")
	if id == "" {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.homes == nil {
		j.homes = map[string]*sidecar{}
	}
	j.homes[id] = c.sidecar.retain()
}

// home is the sidecar that runs a background command, or nil.
func (j *jobs) home(id string) *sidecar {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.homes[id]
}

// jobLook is the job tool's arguments. A negative wait means that none was given.
type jobLook struct {
	id       string
	waitSecs float64
	stop     bool
}

// readJobArguments is as lenient as the sidecar, which reports what is wrong with any id that is not ours.
func readJobArguments(arguments []byte) jobLook {
	var given struct {
		ID   jsontext.Value `json:"job_id"`
		Wait jsontext.Value `json:"wait_secs"`
		Stop jsontext.Value `json:"stop"`
	}
	_ = json.Unmarshal(arguments, &given, json.MatchCaseInsensitiveNames(true))
	bare := func(value jsontext.Value) string { return strings.Trim(string(value), `"`) }
	waitSecs, err := strconv.ParseFloat(bare(given.Wait), 64)
	if err != nil {
		waitSecs = -1
	}
	return jobLook{id: bare(given.ID), waitSecs: waitSecs, stop: bare(given.Stop) == "true"}
}

func (s *service) collect(ctx context.Context, request *sdk.CallToolRequest, c *call, look jobLook) (*sdk.CallToolResult, error) {
	patience := s.options.Patience
	if look.stop {
		c.cancel()
	} else if look.waitSecs >= 0 && look.waitSecs < patience.Seconds() {
		patience = time.Duration(look.waitSecs * float64(time.Second))
	}
	return s.await(ctx, request, c, patience)
}

func pending(jobID string, c *call) *sdk.CallToolResult {
	state := "It is still running."
	if activity, _ := c.state(); activity == waitingForReview {
		state = "The user has not decided yet."
	}
	encoded, _ := rpc.Marshal(struct {
		Status string `json:"status"`
		JobID  string `json:"job_id"`
		Hint   string `json:"hint"`
	}{wire.Pending, jobID, state + " Do not repeat the call: job with this job_id waits for its outcome, and stop=true withdraws it."})
	return &sdk.CallToolResult{Content: text(string(encoded)), StructuredContent: encoded}
}
