package balancer

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var backend = Backend{
	Balancer: "inbound",
	Service:  "https://www.googleapis.com/compute/v1/projects/p/regions/r/backendServices/inbound",
	Group:    "https://www.googleapis.com/compute/v1/projects/p/zones/z/instanceGroups/g",
}

// serve returns the address of a Google that gives this reply to the bearer of one token.
func serve(t *testing.T, token, reply string) string {
	mux := http.NewServeMux()
	answer := func(path, token, reply string) {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			if token != "" && r.Header.Get("Authorization") != "Bearer "+token {
				http.Error(w, `{"error": {"message": "Invalid Credentials"}}`, http.StatusUnauthorized)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, reply)
		})
	}
	answer("/compute/v1/projects/p/regions/r/backendServices/inbound/getHealth", token, reply)
	answer("/token", "", `{"access_token": "refreshed", "expires_in": 3600}`)
	answer("/v1/projects/-/serviceAccounts/deployer@p:generateAccessToken", "own", `{"accessToken": "borrowed", "expireTime": "2100-01-01T00:00:00Z"}`)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// clientOf always has credentials to find, so that it never looks for a metadata server.
func clientOf(t *testing.T, url string, env map[string]string) *Client {
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", keyFile(t, url))
	env["GOOGLE_COMPUTE_CUSTOM_ENDPOINT"], env["GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT"] = url+"/compute/v1/", url+"/v1/"
	return &Client{Getenv: func(name string) string { return env[name] }}
}

func key(url string) string {
	return fmt.Sprintf(`{"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c", "token_uri": %q}`, url+"/token")
}

func keyFile(t *testing.T, url string) string {
	file := filepath.Join(t.TempDir(), "key.json")
	if err := os.WriteFile(file, []byte(key(url)), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func states(entries ...string) string {
	return `{"healthStatus": [` + strings.Join(entries, ",") + `]}`
}

func entry(vm, state string) string {
	return fmt.Sprintf(`{"instance": "https://www.googleapis.com/compute/v1/projects/p/zones/z/instances/%s", "healthState": %q}`, vm, state)
}

func TestHealthy(t *testing.T) {
	healthy := entry("fw-a-r2", "HEALTHY")
	for reply, fails := range map[string]string{
		states(entry("fw-a", "UNHEALTHY"), healthy):     "",
		states(healthy, entry("fw-a-r2", "UNHEALTHY")):  "finds it unhealthy",
		states(entry("fw-a", "HEALTHY")):                "does not list it",
		`{"kind": "compute#backendServiceGroupHealth"}`: "does not list it",
		`<html>`: "cannot ask Google",
	} {
		c := clientOf(t, serve(t, "own", reply), map[string]string{"GOOGLE_OAUTH_ACCESS_TOKEN": "own"})
		if err := c.Healthy(t.Context(), backend, "fw-a-r2"); (err == nil) != (fails == "") || err != nil && !strings.Contains(err.Error(), fails) {
			t.Errorf("%s: got %v, want %q", reply, err, fails)
		}
	}
}

func TestCredentialsAreTheProviders(t *testing.T) {
	healthy := states(entry("fw-a", "HEALTHY"))
	own, refreshed, borrowed := serve(t, "own", healthy), serve(t, "refreshed", healthy), serve(t, "borrowed", healthy)
	for _, test := range []struct {
		name, url string
		env       map[string]string
	}{
		{"a token before a key", own, map[string]string{"GOOGLE_OAUTH_ACCESS_TOKEN": "own", "GOOGLE_CREDENTIALS": key(own)}},
		{"a key", refreshed, map[string]string{"GOOGLE_CREDENTIALS": key(refreshed)}},
		{"the path of a key", refreshed, map[string]string{"GCLOUD_KEYFILE_JSON": keyFile(t, refreshed)}},
		{"default credentials", refreshed, map[string]string{}},
		{"another account", borrowed, map[string]string{"GOOGLE_OAUTH_ACCESS_TOKEN": "own", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT": "deployer@p"}},
	} {
		if err := clientOf(t, test.url, test.env).Healthy(t.Context(), backend, "fw-a"); err != nil {
			t.Errorf("%s: %v", test.name, err)
		}
	}

	for _, name := range []string{"GOOGLE_OAUTH_ACCESS_TOKEN", "GOOGLE_CREDENTIALS"} {
		err := clientOf(t, refreshed, map[string]string{name: "hunter2"}).Healthy(t.Context(), backend, "fw-a")
		if !errors.Is(err, ErrUnknown) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a wrong %s: %v", name, err)
		}
	}
}
