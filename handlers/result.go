package handlers

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"stet/guard"
	"stet/handlers/change"
)

// maxContentBytes bounds what one result carries.
const maxContentBytes = 1 << 20

// EncodeResult gives the JSON of a tool's result with its scope.
func EncodeResult(result any, scope guard.Label) jsontext.Value {
	return joinObjects(mustEncode(result), jsontext.Value(`{"scope":"`+scope+`"}`))
}

// EncodeOutcome gives the JSON of a plan that was carried out.
func EncodeOutcome(outcome *change.Outcome, scope guard.Label) jsontext.Value {
	before := mustEncode(struct {
		Status   change.Ending `json:"status"`
		ChangeID string        `json:"change_id,omitzero"`
		Amended  bool          `json:"amended,omitzero"`
		Comment  string        `json:"comment,omitzero"`
		Saved    *bool         `json:"saved,omitzero"`
		Warning  string        `json:"warning,omitzero"`
		Diff     string        `json:"diff,omitzero"`
	}{change.Committed, outcome.ChangeID, outcome.Amended, outcome.Comment, outcome.Saved, strings.Join(outcome.Warnings, " "), outcome.Diff})
	return joinObjects(before, EncodeResult(outcome.Result, scope))
}
