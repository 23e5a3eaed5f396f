package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// interruptible returns a context that ends at the first signal. The second ends the program.
func interruptible(w io.Writer) (context.Context, func()) {
	// A reader that goes away must not kill an apply.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		select {
		case <-signals:
			signal.Reset(os.Interrupt)
			cancel()
			fmt.Fprintln(w, "Stopping, once Terraform has saved what it did. Another Ctrl-C quits at once, and can leave a resource out of the state.")
		case <-ctx.Done():
			signal.Stop(signals)
		}
	}()
	return ctx, cancel
}
