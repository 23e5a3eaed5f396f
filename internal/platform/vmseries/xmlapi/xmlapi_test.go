package xmlapi

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	password = "p&ss=w<rd"
	hangUp   = "hang up"

	chassis    = "<show><chassis-ready></chassis-ready></show>"
	jobs       = "<show><jobs><all></all></jobs></show>"
	info       = "<show><system><info></info></system></show>"
	deactivate = "<request><license><deactivate><VM-Capacity><mode>auto</mode></VM-Capacity></deactivate></license></request>"
)

func success(result string) string {
	return `<response status="success"><result>` + result + `</result></response>`
}

func failure(message string) string {
	return `<response status="error"><msg><line>` + message + `</line></msg></response>`
}

func jobOf(id, kind, status, result string) string {
	return fmt.Sprintf("<job><id>%s</id><type>%s</type><status>%s</status><result>%s</result></job>", id, kind, status, result)
}

func systemWith(license string) string {
	return success("<system><serial>0079</serial><sw-version>11.1.4-h7</sw-version><vm-license>" + license + "</vm-license></system>")
}

// serve returns a client of a firewall that has these replies to commands. Each login gives a new key, and ends the last.
func serve(t *testing.T, replies map[string]string) (c *Client, logins *atomic.Int32) {
	logins = new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, isLogin := replies[r.PostFormValue("cmd")], r.PostFormValue("type") == "keygen"
		if isLogin {
			reply = success(fmt.Sprintf("<key>key%d</key>", logins.Add(1)))
		}
		if isLogin && r.PostFormValue("password") != password || !isLogin && r.Header.Get("X-PAN-KEY") != fmt.Sprint("key", logins.Load()) {
			w.WriteHeader(http.StatusForbidden)
			reply = `<response status="error" code="403"><result><msg>Invalid Credential</msg></result></response>`
		}
		if reply == hangUp {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, reply)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return &Client{Address: server.Listener.Addr().String(), User: "standpat", Password: password, Insecure: true, Backoff: time.Hour}, logins
}

func wantError(t *testing.T, name string, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("%s: got %v, want %q", name, err, text)
	}
}

func TestReady(t *testing.T) {
	failed := jobOf("1", "AutoCom", "FIN", "FAIL")
	for _, test := range []struct{ name, command, reply, fails string }{
		{"ready", "", "", ""},
		{"booting", chassis, success("<![CDATA[no\n]]>"), "chassis is not ready"},
		{"a login page", chassis, "<html><body>Login</body></html>", "a web page came with status 200"},
		{"an error with status 200", chassis, `<response status="success" code="17"><msg>Invalid command</msg></response>`, "Invalid command"},
		{"no jobs yet", jobs, success("<job><type>Failed-Job</type></job>"), "has not begun"},
		{"committing", jobs, success(jobOf("1", "AutoCom", "ACT", "PEND")), "is running"},
		{"a failed commit", jobs, success(jobOf("2", "Downld", "FIN", "OK") + failed), "show jobs id 1"},
		{"a commit that was mended", jobs, success(jobOf("2", "Commit", "FIN", "OK") + failed), ""},
		{"long after the boot", jobs, success(jobOf("912", "Commit", "FIN", "FAIL")), ""},
		{"unlicensed", info, systemWith("none"), "no licence"},
		{"silent on its licence", info, systemWith(""), "does not say"},
	} {
		replies := map[string]string{chassis: success("<![CDATA[yes\n]]>"), jobs: success(jobOf("1", "AutoCom", "FIN", "OK")), info: systemWith("VM-300")}
		replies[test.command] = test.reply
		c, _ := serve(t, replies)
		wantError(t, test.name, c.Ready(t.Context()), test.fails)
	}
}

func TestWhatAFirewallSaysOfItself(t *testing.T) {
	c, _ := serve(t, map[string]string{
		info: systemWith("VM-300"),
		jobs: success(jobOf("7", "Downld", "ACT", "PEND")),
		"<show><panorama-status></panorama-status></show>": success("Server 1 : a\n  Connected   : no\nServer 2 : b\n  Connected     : yes\n"),
		"<show><session><info></info></session></show>":    success("<num-max>64000</num-max><num-active> 12 </num-active>"),
		"<show><high-availability><state></state></high-availability></show>": success(`<enabled>yes</enabled><group><mode>Active-Passive</mode>
			<local-info><state>passive</state><state-sync>Complete</state-sync><preemptive>no</preemptive></local-info>
			<peer-info><conn-ha2><conn-status>down</conn-status></conn-ha2><conn-status>up</conn-status><state>active</state></peer-info>
			<running-sync>not synchronized</running-sync></group>`),
	})
	if got, err := c.System(t.Context()); err != nil || got != (System{"0079", "11.1.4-h7", true}) {
		t.Errorf("System: %+v, %v", got, err)
	}
	if got, err := c.Sessions(t.Context()); err != nil || got != (Sessions{12, 64000}) {
		t.Errorf("Sessions: %+v, %v", got, err)
	}
	if got, err := c.HA(t.Context()); err != nil || got != (HA{Enabled: true, Mode: ActivePassive, State: Passive, PeerState: Active, PeerUp: true, StateSynced: true}) {
		t.Errorf("HA: %+v, %v", got, err)
	}
	if got, err := c.PanoramaConnected(t.Context()); err != nil || !got {
		t.Errorf("PanoramaConnected: %v, %v", got, err)
	}
	if err := c.Idle(t.Context()); !errors.Is(err, ErrBusy) {
		t.Errorf("Idle: %v", err)
	}
}

func TestRuns(t *testing.T) {
	for image, runs := range map[string]bool{
		"projects/p/global/images/vmseries-flex-byol-1114h7": true, "vmseries-flex-bundle2-1114h7": true, "golden-2026": true,
		"vmseries-flex-byol-1114": false, "vmseries-flex-byol-10210h9": false,
	} {
		if err := (System{Version: "11.1.4-h7"}).Runs(image); (err == nil) != runs {
			t.Errorf("%s: %v", image, err)
		}
	}
}

func TestLogin(t *testing.T) {
	c, logins := serve(t, map[string]string{info: systemWith("VM-300")})
	ask := func() error {
		_, err := c.System(t.Context())
		return err
	}

	c.Insecure = false
	if wantError(t, "an unknown certificate", ask(), "set insecure"); logins.Load() != 0 {
		t.Error("the password was sent despite the certificate")
	}

	c.Insecure, c.Password = true, "wrong"
	if first, second := ask(), ask(); !errors.Is(first, ErrLogin) || !errors.Is(second, ErrLogin) || logins.Load() != 1 {
		t.Errorf("a wrong password was tried %d times: %v, then %v", logins.Load(), first, second)
	}

	c.Password, c.nextLogin = password, time.Now()
	wantError(t, "after the backoff", ask(), "")
	logins.Add(1)
	wantError(t, "an expired key", ask(), "")
}

func TestSetLicenseKey(t *testing.T) {
	for reply, fails := range map[string]string{
		success("API Key is successfully set"):       "",
		failure("API key is same as old"):            "",
		failure("key 'a&lt;b' is not a valid value"): "key '(sensitive)' is not",
	} {
		c, _ := serve(t, map[string]string{"<request><license><api-key><set><key>a&lt;b</key></set></api-key></license></request>": reply})
		wantError(t, reply, c.SetLicenseKey(t.Context(), "a<b"), fails)
	}
}

func TestDeactivate(t *testing.T) {
	for reply, want := range map[string]string{
		success("Successfully deactivated old keys"): "done",
		failure("Successfully deactivated old keys"): "done",
		failure("Invalid API key"):                   "refused",
		success(""):                                  "unclear",
		"<html>Bad gateway</html>":                   "unclear",
		`<response status="succ`:                     "unclear",
		hangUp:                                       "unclear",
	} {
		c, _ := serve(t, map[string]string{deactivate: reply})
		err, got := c.Deactivate(t.Context()), "done"
		if errors.Is(err, ErrUnclear) {
			got = "unclear"
		} else if err != nil {
			got = "refused"
		}
		if got != want {
			t.Errorf("%s: %s (%v), want %s", reply, got, err, want)
		}
	}
}

func TestOldReleasesPairOnlyWithTheNext(t *testing.T) {
	for _, c := range []struct {
		version, image string
		pairs          bool
	}{
		{"10.1.9", "vmseries-flex-byol-10110", true},
		{"9.1.16", "vmseries-flex-byol-1009", true},
		{"10.2.10-h9", "vmseries-flex-byol-1019", true},
		{"10.2.10-h9", "vmseries-flex-byol-1114h7", true},
		{"10.0.9", "my-own-image", true},
		{"10.0.9", "vmseries-flex-byol-10210h9", false},
		{"11.1.4-h7", "vmseries-flex-byol-913", false},
	} {
		if err := (System{Version: c.version}).PairsWith(c.image); (err == nil) != c.pairs {
			t.Errorf("%s with %s: %v", c.version, c.image, err)
		}
	}
}
