package oneflow

import (
	"encoding/xml"
	"fmt"
	"html"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const rpcPath = "/RPC2"

// The accounts that every cloud has, by ID. Requests are made as user 0 of group 0.
var (
	users  = map[int]string{0: username, 1: "serveradmin", 2: "alice", 3: "bob"}
	groups = map[int]string{0: "oneadmin", 1: "users", 100: "ops", 101: "web"}
)

// The core's error codes.
const (
	rpcUnauthenticated = 0x0100
	rpcMissing         = 0x0400
	rpcBadCall         = 0x1000
)

func (s *Sim) serveRPC(w http.ResponseWriter, r *http.Request) {
	var call struct {
		Method string `xml:"methodName"`
		Params []struct {
			Typed string `xml:",any"`
			Bare  string `xml:",chardata"`
		} `xml:"params>param>value"`
	}
	if err := xml.NewDecoder(r.Body).Decode(&call); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var params [4]string
	for i, p := range call.Params[:min(len(call.Params), len(params))] {
		params[i] = strings.TrimSpace(p.Typed + p.Bare)
	}

	result, code := s.call(call.Method, params[0], params[1:])
	succeeded := 0
	if code == 0 {
		succeeded = 1
	}
	w.Header().Set("Content-Type", "text/xml")
	_, _ = fmt.Fprintf(w, xml.Header+`<methodResponse><params><param><value><array><data>`+
		`<value><boolean>%d</boolean></value><value><string>%s</string></value><value><i4>%d</i4></value>`+
		`</data></array></value></param></params></methodResponse>`, succeeded, html.EscapeString(result), code)
}

func (s *Sim) call(method, session string, params []string) (result string, code int) {
	if session != username+":"+password {
		return "User couldn't be authenticated, aborting call.", rpcUnauthenticated
	}
	switch method {
	case "one.system.version":
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.version, 0
	case "one.userpool.info":
		return accountPool("USER", users), 0
	case "one.grouppool.info":
		return accountPool("GROUP", groups), 0
	case "one.user.info":
		return accountInfo("USER", users, params[0])
	case "one.group.info":
		return accountInfo("GROUP", groups, params[0])
	case "one.vmpool.infoextended":
		first, _ := strconv.Atoi(params[1])
		last, _ := strconv.Atoi(params[2])
		return s.vmPool(first, last), 0
	}
	return "The simulator has no method " + method, rpcBadCall
}

// Address returns the IP of a VM. Each has one NIC, whatever its role asks for.
func Address(vm int) string { return fmt.Sprintf("10.200.%d.%d", vm/250, vm%250+1) }

// vmPool lists the VMs with IDs from first to last, where -1 is no bound. Like many real ones, they have no VCPU.
func (s *Sim) vmPool(first, last int) string {
	var pool strings.Builder
	for _, service := range s.Services() {
		for _, id := range service.VMs() {
			if id >= first && (last == -1 || id <= last) {
				fmt.Fprintf(&pool, "<VM><ID>%d</ID><TEMPLATE><CPU>1</CPU><MEMORY>128</MEMORY>"+
					"<NIC><IP><![CDATA[%s]]></IP><NIC_ID>0</NIC_ID></NIC></TEMPLATE></VM>", id, Address(id))
			}
		}
	}
	return "<VM_POOL>" + pool.String() + "</VM_POOL>"
}

func accountPool(tag string, accounts map[int]string) string {
	var pool strings.Builder
	for _, id := range slices.Sorted(maps.Keys(accounts)) {
		account, _ := accountInfo(tag, accounts, strconv.Itoa(id))
		pool.WriteString(account)
	}
	return fmt.Sprintf("<%[1]s_POOL>%[2]s</%[1]s_POOL>", tag, &pool)
}

func accountInfo(tag string, accounts map[int]string, id string) (result string, code int) {
	n, err := strconv.Atoi(id)
	if err != nil || accounts[n] == "" {
		return fmt.Sprintf("Error getting %s [%s].", strings.ToLower(tag), id), rpcMissing
	}
	return fmt.Sprintf("<%[1]s><ID>%[2]d</ID><NAME>%[3]s</NAME></%[1]s>", tag, n, accounts[n]), 0
}
