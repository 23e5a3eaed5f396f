package oneflow_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/standpat/standpat/test/sandbox/journal"
	"github.com/standpat/standpat/test/sandbox/oneflow"
)

// A cloud makes raw calls, and fails its test when one gets another status than expected.
type cloud struct {
	*testing.T
	*oneflow.Sim
	journal *journal.Journal
}

// on runs a test against a new simulator, on a clock that only settle moves.
func on(t *testing.T, version, name string, test func(*cloud)) {
	t.Run(version+"/"+name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			j := new(journal.Journal)
			c := &cloud{t, oneflow.New(j), j}
			c.SetVersion(version)
			test(c)
		})
	})
}

func onBoth(t *testing.T, name string, test func(c *cloud, role string)) {
	on(t, oneflow.V6, name, func(c *cloud) { test(c, `"vm_template": 1`) })
	on(t, oneflow.V7, name, func(c *cloud) { test(c, `"type": "vm", "template_id": 1`) })
}

func (*cloud) settle() { time.Sleep(time.Minute) }

func (c *cloud) call(want int, method, path, body string) string {
	c.Helper()
	r := httptest.NewRequestWithContext(c.Context(), method, path, strings.NewReader(body))
	r.SetBasicAuth("oneadmin", "sandbox-password")
	w := httptest.NewRecorder()
	c.ServeHTTP(w, r)
	if w.Code != want {
		c.Fatalf("%s %s %s: got %d %s, want %d", method, path, body, w.Code, w.Body, want)
	}
	return w.Body.String()
}

func (c *cloud) create(want int, body string) {
	c.Helper()
	c.call(want, "POST", "/service_template", body)
}

func (c *cloud) act(want int, path, action, params string) string {
	c.Helper()
	return c.call(want, "POST", path+"/action", fmt.Sprintf(`{"action": {"perform": %q, "params": %s}}`, action, params))
}

// instantiate makes a service from the newest template, and lets it get as far as it will.
func (c *cloud) instantiate(want int, merge string) (newest oneflow.Service) {
	c.Helper()
	templates := c.Templates()
	c.act(want, fmt.Sprint("/service_template/", templates[len(templates)-1].ID), "instantiate", `{"merge_template": `+merge+`}`)
	c.settle()
	if services := c.Services(); len(services) > 0 {
		newest = services[len(services)-1]
	}
	return newest
}

func (c *cloud) equal(what string, got, want any) {
	c.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		c.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (c *cloud) equalJSON(what string, got any, want string) {
	c.Helper()
	var decoded any
	if err := json.Unmarshal([]byte(want), &decoded); err != nil {
		c.Fatal(err)
	}
	c.equal(what, got, decoded)
}

func roleBody(d oneflow.Document, i int) map[string]any {
	return d.Body["roles"].([]any)[i].(map[string]any)
}
