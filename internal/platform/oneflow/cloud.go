package oneflow

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
)

// A cloud calls OpenNebula for what the provider cannot do, with the provider's own settings.
// The vendor's Go client is not used, as it ends the process when a reply is cut short.
type cloud struct {
	coreURL, flowURL   string
	username, password string
	client             *http.Client
}

// errComputedSettings is for a Go program that hands the provider its settings through Terraform.
var errComputedSettings = errors.New("only Terraform knows the settings of the OpenNebula provider, so standpat cannot call that cloud; " +
	"give the stack one provider, and set the OPENNEBULA_ variables in place of its arguments")

var errNotOneFlow = errors.New("the answer is not OneFlow's; check OPENNEBULA_FLOW_ENDPOINT")

const callTimeout = time.Minute

// connect reads the provider's settings from a stack's configuration and the environment. It calls nothing.
func connect(config tf.Block, getenv func(string) (string, bool)) (*cloud, error) {
	arguments := config.At("provider", "opennebula")
	if blocks, listed := config.At("provider")["opennebula"].([]any); listed {
		if len(blocks) != 1 {
			return nil, errComputedSettings
		}
		arguments, _ = blocks[0].(map[string]any)
	}

	settings := map[string]string{}
	var missing []string
	for _, name := range []string{"endpoint", "flow_endpoint", "username", "password", "insecure"} {
		variable := "OPENNEBULA_" + strings.ToUpper(name)
		settings[name], _ = getenv(variable)
		if argument := arguments[name]; argument != nil {
			if settings[name] = fmt.Sprint(argument); escape.Terraform(settings[name]) != settings[name] {
				return nil, errComputedSettings
			}
		}
		switch address, err := url.Parse(settings[name]); {
		case name == "insecure":
		case settings[name] == "":
			missing = append(missing, variable)
		case strings.HasSuffix(name, "endpoint") && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
			return nil, fmt.Errorf("%s is not a URL; write it as http://HOST:2633/RPC2 for OpenNebula itself, and http://HOST:2474 for OneFlow", variable)
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("the OpenNebula provider cannot work without %s; set that in the environment", prose.And(missing))
	}

	insecure, _ := strconv.ParseBool(settings["insecure"]) // the provider reports any other word
	return &cloud{
		coreURL: settings["endpoint"], flowURL: strings.TrimRight(settings["flow_endpoint"], "/"),
		username: settings["username"], password: settings["password"],
		// Like the provider's client, this one uses no proxy.
		client: &http.Client{Timeout: callTimeout, Transport: &http.Transport{
			DisableKeepAlives: true,
			TLSClientConfig:   &tls.Config{InsecureSkipVerify: insecure},
		}},
	}, nil
}

// A refusal is an answer whose status is not 2xx.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return fmt.Sprintf("%s (status %d)", r.reason, r.status) }

func (c *cloud) send(ctx context.Context, method, address, contentType string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(c.username, c.password)
	request.Header.Set("Content-Type", contentType)
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		return nil, &refusal{response.StatusCode, escape.Terminal(fmt.Sprintf("%.300s", bytes.TrimSpace(reply)))}
	}
	return reply, err
}

// flow calls OneFlow, and decodes its answer into out unless that is nil.
func (c *cloud) flow(ctx context.Context, method, route string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	reply, err := c.send(ctx, method, c.flowURL+route, "application/json", body)
	if err != nil || out == nil {
		return err
	}
	if json.Unmarshal(reply, out) != nil {
		return errNotOneFlow
	}
	return nil
}

// core makes an XML-RPC call to OpenNebula itself.
func (c *cloud) core(ctx context.Context, method string, arguments ...int) (string, error) {
	call := fmt.Appendf(nil, `<?xml version="1.0"?><methodCall><methodName>%s</methodName><params><param><value><string>%s</string></value></param>`,
		method, html.EscapeString(c.username+":"+c.password))
	for _, argument := range arguments {
		call = fmt.Appendf(call, "<param><value><int>%d</int></value></param>", argument)
	}
	reply, err := c.send(ctx, http.MethodPost, c.coreURL, "text/xml", append(call, "</params></methodCall>"...))
	if err != nil {
		return "", err
	}
	var answer struct {
		Succeeded bool   `xml:"params>param>value>array>data>value>boolean"`
		Result    string `xml:"params>param>value>array>data>value>string"`
	}
	if xml.Unmarshal(reply, &answer) != nil || !answer.Succeeded {
		return "", errors.New(escape.Terminal(cmp.Or(answer.Result, "the answer is not OpenNebula's")))
	}
	return answer.Result, nil
}

// service returns a service as it is now.
func (c *cloud) service(ctx context.Context, id string) (service, error) {
	var reply struct {
		Document struct {
			Name     string
			Template struct {
				Body struct {
					State *state
					Roles []struct {
						Name  string
						Nodes []struct {
							ID   int `json:"deploy_id"`
							Info any `json:"vm_info"`
						}
					}
				}
			}
		}
	}
	if err := c.flow(ctx, http.MethodGet, "/service/"+url.PathEscape(id), nil, &reply); err != nil {
		return service{}, err
	}
	body := reply.Document.Template.Body
	s := service{id: id, name: reply.Document.Name, state: *cmp.Or(body.State, new(unknownState))}
	for _, given := range body.Roles {
		r := role{name: given.Name}
		for _, node := range given.Nodes {
			if r.vms = append(r.vms, node.ID); node.Info == nil {
				s.undescribed = append(s.undescribed, node.ID)
			}
		}
		s.roles = append(s.roles, r)
	}
	return s, nil
}

// scale asks for a role to be resized, within the bounds that the service was started with.
func (c *cloud) scale(ctx context.Context, id, role string, size int) error {
	return c.flow(ctx, http.MethodPost, "/service/"+url.PathEscape(id)+"/scale", map[string]any{"role_name": role, "cardinality": size, "force": false}, nil)
}

// addresses returns the IPs of the VMs whose IDs lie from first to last, in the order of their NICs.
// The provider's data source leaves out each VM that has no VCPU attribute, and fails when none is left.
func (c *cloud) addresses(ctx context.Context, first, last int) (map[int][]string, error) {
	const anyOwner, anyStateButDone = -2, -1
	text, err := c.core(ctx, "one.vmpool.infoextended", anyOwner, first, last, anyStateButDone)
	if err != nil {
		return nil, err
	}
	var pool struct {
		VMs []struct {
			ID   int `xml:"ID"`
			NICs []struct {
				IP     string `xml:"IP"`
				IP6    string `xml:"IP6"`
				Global string `xml:"IP6_GLOBAL"`
				ULA    string `xml:"IP6_ULA"`
			} `xml:"TEMPLATE>NIC"`
		} `xml:"VM"`
	}
	if err := xml.Unmarshal([]byte(text), &pool); err != nil {
		return nil, errors.New("the answer is not a list of VMs")
	}
	addresses := map[int][]string{}
	for _, vm := range pool.VMs {
		addresses[vm.ID] = []string{}
		for _, nic := range vm.NICs {
			addresses[vm.ID] = append(addresses[vm.ID], strings.Fields(nic.IP+" "+nic.IP6+" "+nic.Global+" "+nic.ULA)...)
		}
	}
	return addresses, nil
}
