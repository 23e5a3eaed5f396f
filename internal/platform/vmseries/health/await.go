package health

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Await returns once all the firewalls have passed try in one round, so that none is trusted on an old
// answer, and have kept passing for their checks' StableFor. Waiting is told of each failure that is to be tried again.
func Await(ctx context.Context, firewalls []Firewall, try func(Firewall, context.Context) error, waiting func(Firewall, error)) error {
	started := time.Now()
	passingSince := make([]time.Time, len(firewalls))
	for {
		var pause time.Duration // until the next round, if there must be one
		for i, f := range firewalls {
			asked := time.Now()
			err := try(f, ctx)
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case errors.Is(err, ErrBroken):
				return fmt.Errorf("firewall/%s: %w", f.Key, err)
			case err != nil && time.Since(started) >= f.Check.Timeout:
				return fmt.Errorf("firewall/%s did not pass its health check in %s: %w", f.Key, f.Check.Timeout, err)
			}
			if err != nil {
				waiting(f, err)
				clear(passingSince[i:]) // the later ones go unwatched meanwhile
				pause = max(1, min(f.Check.Interval, f.Check.Timeout-time.Since(started)))
				break
			}
			if passingSince[i].IsZero() {
				passingSince[i] = asked
			}
			pause = max(pause, min(f.Check.Interval, f.Check.StableFor-asked.Sub(passingSince[i])))
		}
		if pause == 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
