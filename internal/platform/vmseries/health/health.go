// Package health asks a firewall whether it works. It knows nothing of Terraform, and nothing of
// what is done with the answer.
package health

import (
	"bytes"
	"cmp"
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
	"github.com/standpat/standpat/internal/platform/vmseries/balancer"
	"github.com/standpat/standpat/internal/platform/vmseries/xmlapi"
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
	ID       string // the VM's, which a successor of the same name does not share
	Image    string // the URL of what it booted from
	Check    intent.Health

	API           *xmlapi.Client // nil unless the check asks PAN-OS
	NeedsPanorama bool           // the check fails unless PAN-OS is connected to one

	Balancers []balancer.Backend
	Google    *balancer.Client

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
// [xmlapi.ErrBusy] means that all else has passed.
func (f Firewall) Try(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, f.Check.Timeout)
	defer cancel()
	switch {
	case f.API != nil:
		err := f.askPANOS(ctx)
		if errors.Is(err, xmlapi.ErrUnreachable) || errors.Is(err, xmlapi.ErrLogin) {
			return fmt.Errorf("%w: %w", ErrNoAnswer, err)
		}
		return err
	case len(f.Check.Command) > 0:
		return f.Run(ctx, f.Check.Command)
	case f.Check.TCP != 0 || f.Check.HTTPS != nil:
		return f.probe(ctx)
	}
	return nil
}

func (f Firewall) askPANOS(ctx context.Context) error {
	if err := f.API.Ready(ctx); err != nil {
		return err
	}
	if f.NeedsPanorama {
		if connected, err := f.API.PanoramaConnected(ctx); !connected {
			return cmp.Or(err, errors.New("it is not connected to Panorama; if that lasts, check whether its auth key has expired"))
		}
	}
	if len(f.Check.Command) > 0 {
		if err := f.Run(ctx, f.Check.Command); err != nil {
			return err
		}
	}
	return f.API.Idle(ctx)
}

// Serving returns nil if every load balancer in front of the firewall finds it healthy. The passive
// member of a pair fails by design.
func (f Firewall) Serving(ctx context.Context) error {
	for _, backend := range f.Balancers {
		switch err := f.Google.Healthy(ctx, backend, f.Instance); {
		case errors.Is(err, balancer.ErrUnknown):
			return fmt.Errorf("%w: %w", ErrNoAnswer, err)
		case err != nil:
			return err
		}
	}
	return nil
}

// Host returns the address that the check is to reach.
func (f Firewall) Host() (string, error) {
	addresses := f.PrivateIPs
	if f.Check.Public {
		addresses = f.PublicIPs
	}
	// An empty host would mean this machine, which may well answer.
	if f.Check.Interface >= len(addresses) || addresses[f.Check.Interface] == "" {
		return "", fmt.Errorf("%w: the VM %s has no such address on interface %d", ErrBroken, f.Instance, f.Check.Interface)
	}
	return addresses[f.Check.Interface], nil
}

func (f Firewall) probe(ctx context.Context) error {
	host, err := f.Host()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, networkPatience)
	defer cancel()
	if f.Check.HTTPS != nil {
		return get(ctx, host, *f.Check.HTTPS)
	}
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(f.Check.TCP)))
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

// Run runs a command of the user's for the firewall, with further variables as NAME=VALUE.
func (f Firewall) Run(ctx context.Context, command []string, env ...string) error {
	program := command[0]
	cmd := exec.CommandContext(ctx, program, command[1:]...)
	cmd.Dir = f.Dir
	cmd.Env = append(slices.Concat(f.Env, env),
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
