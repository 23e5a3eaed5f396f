// Package health asks a firewall whether it works. It knows nothing of Terraform, and nothing of
// what is done with the answer.
package health

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/standpat/standpat/internal/model/intent"
)

// networkPatience bounds one TCP or HTTPS try. A firewall that is booting drops packets and does not refuse them.
const networkPatience = 10 * time.Second

// The exit codes of a command that say more than that no answer came, as curl's 7 and ssh's 255 do.
const (
	exitUnhealthy   = 1
	shellCannotRun  = 126
	shellCannotFind = 127
)

// A Firewall is a running VM and the way to check it.
type Firewall struct {
	Key      string
	Instance string // the VM's name, with its suffix
	Check    intent.Health

	// Its IPv4 addresses by interface, with "" where there is none.
	PrivateIPs, PublicIPs []string

	// Where a command runs, and the environment that it starts from.
	Dir string
	Env []string
}

// ErrBroken says that a check cannot be made at all, so that trying again is no use.
var ErrBroken = errors.New("the health check cannot be made")

// ErrNoAnswer says that nothing came back. That tells nothing of the firewall if no other answers either.
var ErrNoAnswer = errors.New("no answer")

// Try checks the firewall once, and returns why it failed. It takes no longer than the check's timeout.
func (f Firewall) Try(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, f.Check.Timeout)
	defer cancel()
	if len(f.Check.Command) > 0 {
		return f.command(ctx)
	}

	addresses := f.PrivateIPs
	if f.Check.Public {
		addresses = f.PublicIPs
	}
	// An empty host would mean this machine, which may well answer.
	if f.Check.Interface >= len(addresses) || addresses[f.Check.Interface] == "" {
		return fmt.Errorf("%w: the VM %s has no such address on interface %d", ErrBroken, f.Instance, f.Check.Interface)
	}
	ctx, cancel = context.WithTimeout(ctx, networkPatience)
	defer cancel()
	if f.Check.HTTPS != nil {
		return get(ctx, addresses[f.Check.Interface], *f.Check.HTTPS)
	}
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(addresses[f.Check.Interface], strconv.Itoa(f.Check.TCP)))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	_ = connection.Close() // it has answered
	return nil
}

func get(ctx context.Context, host string, probe intent.HTTPSProbe) error {
	url := "https://" + net.JoinHostPort(host, strconv.Itoa(probe.Port)) + probe.Path
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return fmt.Errorf("%w: its path is no part of a URL", ErrBroken)
	}
	// No proxy, no redirect and no connection that is kept: only this firewall's own answer counts.
	transport := http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: probe.Insecure}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("%s answered with status %d", request.URL.Host, response.StatusCode)
	}
	return nil
}

func (f Firewall) command(ctx context.Context) error {
	program := f.Check.Command[0]
	cmd := exec.CommandContext(ctx, program, f.Check.Command[1:]...)
	cmd.Dir = f.Dir
	cmd.Env = append(slices.Clip(f.Env),
		"STANDPAT_FIREWALL="+f.Key, "STANDPAT_INSTANCE="+f.Instance,
		"STANDPAT_PRIVATE_IPS="+words(f.PrivateIPs), "STANDPAT_PUBLIC_IPS="+words(f.PublicIPs))
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	// A script's children must end with it, and must not keep its output open.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second

	switch err := cmd.Run(); {
	case cmd.ProcessState != nil && cmd.ProcessState.Success():
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%w: %s did not end in time", ErrNoAnswer, program)
	case cmd.ProcessState == nil:
		return fmt.Errorf("%w: %w", ErrBroken, err)
	default:
		lines := strings.Split(strings.TrimSpace(output.String()), "\n")
		failure := errors.New(strings.TrimSuffix(fmt.Sprintf("%s ended with %s: %s", program, err, lines[len(lines)-1]), ": "))
		switch cmd.ProcessState.ExitCode() {
		case exitUnhealthy:
			return failure
		case shellCannotRun, shellCannotFind:
			return fmt.Errorf("%w: %w", ErrBroken, failure)
		}
		return fmt.Errorf("%w: %w", ErrNoAnswer, failure)
	}
}

func words(addresses []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(addresses), func(a string) bool { return a == "" }), " ")
}

// Await returns once all the firewalls have passed their checks in one round, so that none is
// trusted on an old answer. Waiting is told of each failure that is to be tried again.
func Await(ctx context.Context, firewalls []Firewall, waiting func(Firewall, error)) error {
	started := time.Now()
	for next := 0; next < len(firewalls); {
		f := firewalls[next]
		err := f.Try(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			next++
			continue
		case errors.Is(err, ErrBroken):
			return fmt.Errorf("firewall/%s: %w", f.Key, err)
		case time.Since(started) >= f.Check.Timeout:
			return fmt.Errorf("firewall/%s did not pass its health check in %s: %w", f.Key, f.Check.Timeout, err)
		}
		waiting(f, err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(f.Check.Interval, f.Check.Timeout-time.Since(started))):
			next = 0
		}
	}
	return nil
}
