package panos

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"strings"
)

// A reply without a status is a dropped connection.
type reply struct {
	status int
	body   string
}

func result(inner string) reply {
	return reply{http.StatusOK, `<response status="success"><result>` + inner + "</result></response>"}
}

func failure(message string) reply {
	return reply{http.StatusOK, `<response status="error"><msg><line>` + html.EscapeString(message) + "</line></msg></response>"}
}

var invalidCredential = reply{
	http.StatusForbidden, `<response status = 'error' code = '403'><result><msg>Invalid Credential</msg></result></response>`,
}

// A call is a request to a firewall.
type call struct {
	operation string // "page", "keygen", or the words of a command
	value     string // the text in the last word
	key       string

	user, password string
}

// writes has the journal's names for the commands that change something.
var writes = map[string]string{
	"request license api-key set key":             "set-license-key",
	"request license deactivate VM-Capacity mode": "deactivate",
	"request high-availability state suspend":     "suspend",
	"request high-availability state functional":  "functional",
}

func parse(r *http.Request) call {
	c := call{operation: r.FormValue("type"), key: cmp.Or(r.Header.Get("X-PAN-KEY"), r.FormValue("key"))}
	switch {
	case strings.TrimSuffix(r.URL.Path, "/") != "/api":
		c.operation = "page"
	case c.operation == "keygen":
		c.user, c.password = r.FormValue("user"), r.FormValue("password")
	case c.operation == "op":
		c.operation, c.value = words(r.FormValue("cmd"))
	}
	return c
}

// words returns none for XML that is not well formed.
func words(command string) (words, value string) {
	decoder := xml.NewDecoder(strings.NewReader(command))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return strings.TrimSpace(words), value
		}
		if err != nil {
			return "", ""
		}
		switch token := token.(type) {
		case xml.StartElement:
			words += " " + token.Name.Local
		case xml.CharData:
			value += strings.TrimSpace(string(token))
		}
	}
}

func (s *Sim) answer(f *firewall, c call) reply {
	switch {
	case f.stage() == silent:
		return reply{}
	case c.operation == "page":
		return reply{http.StatusOK, "<!DOCTYPE html><html><head><title>Login</title></head><body></body></html>"}
	case f.stage() == webOnly:
		return reply{http.StatusServiceUnavailable, "<html><body><h1>503 Service Unavailable</h1></body></html>"}
	case c.operation == "keygen" && c.user == User && c.password == Password && !s.faults[WrongPassword]:
		s.counter++
		key := fmt.Sprintf("LUFRPT1%06dkey+/==", s.counter)
		f.keys[key] = true
		return result("<key>" + key + "</key>")
	case c.operation == "keygen":
		f.refusedLogins++
		return invalidCredential
	case !f.keys[c.key]:
		return invalidCredential
	}

	switch c.operation {
	case "show chassis-ready":
		return result("<![CDATA[" + yesNo(f.stage() > starting) + "\n]]>")
	case "show jobs all":
		return f.showJobs()
	case "show system info":
		return f.showSystem()
	case "show panorama-status":
		return f.showPanorama()
	case "show session info":
		return f.showSessions()
	case "show high-availability state":
		return s.showHA(f)
	case "request high-availability state suspend":
		return s.setHA(f, suspended)
	case "request high-availability state functional":
		return s.setHA(f, "functional")
	case "request license api-key set key":
		if c.value == f.licenseKey {
			return failure("API key is same as old")
		}
		f.licenseKey = c.value
		return result("API Key is successfully set")
	case "request license deactivate VM-Capacity mode":
		return s.deactivate(f, c.value)
	}
	return reply{http.StatusOK, `<response status="error" code="17"><msg><line><![CDATA[ ` + c.operation + " is unexpected ]]></line></msg></response>"}
}

func (f *firewall) showJobs() reply {
	status, outcome, details := "FIN", "OK", "Configuration committed successfully"
	switch {
	case f.stage() < committing:
		return result("")
	case f.stage() == committing:
		status, outcome, details = "ACT", "PEND", ""
	case f.badConfig:
		outcome, details = "FAIL", "Validation Error: rulebase is invalid"
	}
	return result(fmt.Sprintf(`
<job><tenq>2026/01/05 03:59:57</tenq><id>1</id><user/><type>AutoCom</type><status>%s</status><queued>NO</queued>
<result>%s</result><description/><details><line>%s</line></details><warnings/></job>
`, status, outcome, details))
}

func (f *firewall) showSystem() reply {
	license := "none"
	if f.licensed() {
		license = "VM-FLEX-4"
	}
	return result(fmt.Sprintf(`<system><hostname>%s</hostname><ip-address>%s</ip-address><family>vm</family><model>PA-VM</model>
<serial>%s</serial><vm-license>%s</vm-license><vm-mode>GCE</vm-mode><sw-version>%s</sw-version></system>`,
		f.name, f.address, cmp.Or(f.serial, "unknown"), license, f.version))
}

// showPanorama needs a serial to be connected, as Panorama knows a firewall by it.
func (f *firewall) showPanorama() reply {
	if f.panorama == "" {
		return result("")
	}
	return result(fmt.Sprintf("\nPanorama Server 1 : %s\n    Connected     : %s\n    HA state      : Unknown\n", f.panorama, yesNo(f.licensed() && !f.expiredAuthKey)))
}

func (f *firewall) showSessions() reply {
	most := 1200
	if f.licensed() {
		most = 819200
	}
	return result(fmt.Sprintf("<num-max>%d</num-max><num-active>14</num-active><num-tcp>14</num-tcp><cps>2</cps><kbps>9</kbps>", most))
}

func (s *Sim) deactivate(f *firewall, mode string) reply {
	switch {
	case mode != "auto":
		return failure("The simulator deactivates only in the mode auto")
	case !f.licensed():
		return failure("No license to deactivate")
	case f.licenseKey != LicenseKey || s.faults[RefusedDeactivation]:
		return failure("Invalid or missing deactivation token")
	case s.faults[LostDeactivation]:
		return reply{}
	}
	f.serial = ""
	s.restart(f)
	if s.faults[UnclearDeactivation] {
		return reply{}
	}
	return result("Successfully deactivated old keys")
}

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
