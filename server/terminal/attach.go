package terminal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"stet/guard/fault"
	"stet/server/attach"
	"stet/server/client"
	"stet/server/wire"
)

// AttachToWorkspace gives nil if no sidecar serves params.Root. One that does but refuses or is
// stuck is an error: going around it would miss its unsaved text and escape its owner's settings.
func AttachToWorkspace(ctx context.Context, params wire.AttachParams) (_ *client.Client, failure error) {
	for _, socket := range attach.Find(params.Root) {
		sidecar, err := attachTo(ctx, socket, params)
		if err == nil {
			return sidecar, nil
		}
		if goneOrElsewhere := []fault.Code{fault.NotFound, fault.IO, fault.OutsideWorkspace}; !slices.Contains(goneOrElsewhere, fault.From(err).Code) {
			failure = cmp.Or(failure, err)
		}
	}
	return nil, cmp.Or(ctx.Err(), failure)
}

// attachTo is client.Attach for a person who is waiting: a stuck sidecar gives an error, not a hang.
func attachTo(ctx context.Context, socket string, params wire.AttachParams) (*client.Client, error) {
	patience, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	sidecar, err := client.Attach(patience, socket, params)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fault.New(fault.Busy, "the sidecar for this workspace does not answer").WithHint("Its editor may be suspended or stuck. Resume or close it.")
	}
	return sidecar, err
}
