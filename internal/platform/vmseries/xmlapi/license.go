package xmlapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"
)

// licensingPatience bounds a request for which PAN-OS calls the vendor's licence server.
const licensingPatience = 5 * time.Minute

// ErrUnclear says that a licence may or may not have been deactivated. Only [Client.System] can tell.
var ErrUnclear = errors.New("PAN-OS did not say whether it deactivated its licence")

// SetLicenseKey installs the support portal's licensing API key, which a deactivation needs.
func (c *Client) SetLicenseKey(ctx context.Context, key string) error {
	ctx, cancel := context.WithTimeout(ctx, licensingPatience)
	defer cancel()
	c.licenseKey = key
	reply, err := c.run(ctx, command("request license api-key set key", key))
	if bytes.Contains(reply, []byte("API key is same as old")) { // PAN-OS calls that an error
		return nil
	}
	return err
}

// Deactivate gives the firewall's credits back, after which it restarts. Any error but [ErrUnclear]
// means that the request was never sent, or that PAN-OS refused it.
func (c *Client) Deactivate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, licensingPatience)
	defer cancel()
	if err := c.logIn(ctx); err != nil {
		return err
	}
	reply, err := c.run(ctx, command("request license deactivate VM-Capacity mode", "auto"))
	switch {
	case bytes.Contains(reply, []byte("Successfully deactivated")): // some versions say so in an error
		return nil
	case errors.Is(err, ErrUnreachable):
		return fmt.Errorf("%w: %w", ErrUnclear, err)
	case err == nil:
		return ErrUnclear
	}
	return err
}
