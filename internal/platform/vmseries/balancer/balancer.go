// Package balancer asks Google's load balancers whether they find a VM healthy, for which the provider
// has no data source. It writes nothing, and knows nothing of Terraform but the provider's variables.
package balancer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
)

const (
	patience = 30 * time.Second
	maxReply = 8 << 20
)

// ErrUnknown says that Google could not be asked, which tells nothing of the VM.
var ErrUnknown = errors.New("cannot ask Google")

// A Backend is one instance group behind one load balancer.
type Backend struct {
	Balancer string // its key

	Service, Group string // self links
}

// A Client calls Compute Engine as the provider would. It is safe for concurrent use.
type Client struct {
	Getenv func(name string) string

	mu    sync.Mutex
	token *oauth2.Token
}

// Healthy returns nil if the load balancer sends the VM of that name new connections, and else why not.
func (c *Client) Healthy(ctx context.Context, b Backend, vm string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var reply struct {
		HealthStatus []struct{ Instance, HealthState, IPv6HealthState string }
	}
	endpoint := cmp.Or(c.Getenv("GOOGLE_COMPUTE_CUSTOM_ENDPOINT"), "https://compute.googleapis.com/compute/v1/")
	token, err := c.logIn(ctx)
	if err == nil {
		err = post(ctx, token, strings.TrimSuffix(endpoint, "/")+"/"+relative(b.Service)+"/getHealth", map[string]any{"group": b.Group}, &reply)
	}
	if err != nil {
		return fmt.Errorf("%w about load-balancer/%s: %w", ErrUnknown, b.Balancer, err)
	}

	listed := false
	for _, entry := range reply.HealthStatus {
		if path.Base(entry.Instance) != vm {
			continue
		}
		if listed = true; entry.HealthState != "HEALTHY" || entry.IPv6HealthState == "UNHEALTHY" {
			return fmt.Errorf("load-balancer/%s finds it unhealthy", b.Balancer)
		}
	}
	if !listed {
		return fmt.Errorf("load-balancer/%s does not list it", b.Balancer)
	}
	return nil
}

// relative returns a link without its host and its API version.
func relative(link string) string { return link[max(0, strings.Index(link, "projects/")):] }

func post(ctx context.Context, token *oauth2.Token, url string, body map[string]any, reply any) error {
	encoded, _ := json.Marshal(body) // it is all strings
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	token.SetAuthHeader(request)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxReply))
	if response.StatusCode == http.StatusOK {
		return decoder.Decode(reply)
	}
	var failure struct{ Error struct{ Message string } }
	_ = decoder.Decode(&failure) // the status says enough without it
	return fmt.Errorf("status %d: %s", response.StatusCode, cmp.Or(failure.Error.Message, http.StatusText(response.StatusCode)))
}
