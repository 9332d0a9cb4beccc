package mcp

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stet/guard/fault"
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

// note follows background commands, from the call that starts one to the look that finds it ended.
func (j *jobs) note(c *call) {
	result, _ := parseFields(c.result)
	id := result.text("job_id")
	j.mu.Lock()
	defer j.mu.Unlock()
	switch home := j.homes[id]; {
	case c.tool == commandTool && id != "":
		j.homes[id] = c.sidecar.retain()
	case home != nil && result["running"] == false:
		delete(j.homes, id)
		home.release()
	}
}

// acquireHome returns the sidecar that runs a background command, or nil.
func (j *jobs) acquireHome(id string) *sidecar {
	j.mu.Lock()
	defer j.mu.Unlock()
	if home := j.homes[id]; home != nil {
		return home.retain()
	}
	return nil
}

// jobLook is the job tool's arguments. A negative wait means that none was given.
type jobLook struct {
	id       string
	waitSecs float64
	stop     bool
	// mistake matters for our own ids. For any other, the sidecar reports it.
	mistake error
}

func readJobArguments(arguments []byte) jobLook {
	given, _ := parseFields(arguments)
	look := jobLook{waitSecs: -1}
	for name, value := range given {
		var err error
		switch written := strings.TrimSpace(fmt.Sprint(value)); strings.ToLower(strings.ReplaceAll(name, "_", "")) {
		case "jobid":
			look.id = written
		case "waitsecs":
			if value != nil {
				if look.waitSecs, err = strconv.ParseFloat(written, 64); !(look.waitSecs >= 0) {
					err = strconv.ErrRange
				}
			}
		case "stop":
			if value != nil {
				look.stop, err = strconv.ParseBool(strings.ToLower(written))
			}
		default:
			err = strconv.ErrSyntax
		}
		if err != nil {
			look.mistake = fault.New(fault.InvalidArgument, "job does not take %.100s=%.100s", word(name), word(value)).
				WithHint("The arguments are job_id, wait_secs (a number from 0) and stop (true or false).")
		}
	}
	return look
}

func (s *service) collect(ctx context.Context, request *sdk.CallToolRequest, c *call, look jobLook) (*sdk.CallToolResult, error) {
	if look.mistake != nil {
		return nil, look.mistake
	}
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
