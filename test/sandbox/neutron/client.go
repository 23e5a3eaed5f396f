package neutron

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
)

// The statuses of a Group.
const (
	Active        = "ACTIVE"
	Inactive      = "INACTIVE"
	Down          = "DOWN"
	Failed        = "ERROR"
	Created       = "CREATED"
	PendingCreate = "PENDING_CREATE"
	PendingUpdate = "PENDING_UPDATE"
)

// A Rule is a firewall rule as Neutron stores it. An empty protocol, address or port matches any.
type Rule struct {
	ID              string `json:"id,omitempty"`
	Name            string `json:"name,omitempty"`
	Description     string `json:"description,omitempty"`
	Action          string `json:"action,omitempty"`
	Protocol        string `json:"protocol,omitempty"`
	IPVersion       int    `json:"ip_version,omitempty"`
	Source          string `json:"source_ip_address,omitempty"`
	SourcePort      string `json:"source_port,omitempty"`
	Destination     string `json:"destination_ip_address,omitempty"`
	DestinationPort string `json:"destination_port,omitempty"`
	Enabled         bool   `json:"enabled,omitempty"` // AddRule enables its rule whatever this says
	Shared          bool   `json:"shared,omitempty"`
}

// Rules is a list of rules.
type Rules []Rule

// Names returns the rules' names, in order.
func (rs Rules) Names() []string {
	return fieldOf(rs, func(r Rule) string { return r.Name })
}

// IDs returns the rules' IDs, in order.
func (rs Rules) IDs() []string {
	return fieldOf(rs, func(r Rule) string { return r.ID })
}

func fieldOf(rs Rules, field func(Rule) string) (values []string) {
	for _, r := range rs {
		values = append(values, field(r))
	}
	return values
}

// A Policy is a firewall policy with its rules in order.
type Policy struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Audited     bool   `json:"audited"`
	Shared      bool   `json:"shared"`
	Rules       Rules  `json:"-"`
}

// A Group is a firewall group.
type Group struct {
	ID              string   `json:"id"`
	Name            string   `json:"name"`
	Description     string   `json:"description"`
	Status          string   `json:"status"`
	AdminStateUp    bool     `json:"admin_state_up"`
	IngressPolicyID string   `json:"ingress_firewall_policy_id"`
	EgressPolicyID  string   `json:"egress_firewall_policy_id"`
	Ports           []string `json:"ports"` // sorted
}

// A Quota limits a project's objects, of which the default group takes 4 rules,
// 2 policies and 1 group. Zero means Neutron's default, and -1 no limit.
type Quota struct {
	Rules    int // 100 by default
	Policies int // 10 by default
	Groups   int // 10 by default
}

func (q Quota) withDefaults() Quota {
	return Quota{Rules: cmp.Or(q.Rules, 100), Policies: cmp.Or(q.Policies, 10), Groups: cmp.Or(q.Groups, 10)}
}

// An Error is Neutron's refusal of a call.
type Error struct {
	Status  int    `json:"-"`
	Type    string `json:"type"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return fmt.Sprintf("%d %s: %s", e.Status, e.Type, e.Message) }

// Rules returns every rule but the default group's, in a policy or not, sorted by name.
func (c *Cloud) Rules() Rules {
	rules := slices.DeleteFunc(list[Rule](c, ruleKind), func(r Rule) bool {
		return strings.HasPrefix(r.Name, defaultIngress+" ipv") || strings.HasPrefix(r.Name, defaultEgress+" ipv")
	})
	slices.SortFunc(rules, func(a, b Rule) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return rules
}

// Policies returns every policy but the default group's, sorted by name.
func (c *Cloud) Policies() []Policy {
	type stored struct {
		Policy
		RuleIDs []string `json:"firewall_rules"`
	}
	byID := map[string]Rule{}
	for _, r := range list[Rule](c, ruleKind) {
		byID[r.ID] = r
	}
	var policies []Policy
	for _, p := range list[stored](c, policyKind) {
		if p.Name == defaultIngress || p.Name == defaultEgress {
			continue
		}
		for _, id := range p.RuleIDs {
			p.Rules = append(p.Rules, byID[id])
		}
		policies = append(policies, p.Policy)
	}
	slices.SortFunc(policies, func(a, b Policy) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return policies
}

// Policy returns the policy with that name, or the zero Policy unless there is exactly one.
func (c *Cloud) Policy(name string) Policy {
	return only(c.Policies(), func(p Policy) bool { return p.Name == name })
}

// Groups returns every group but the default one, sorted by name.
func (c *Cloud) Groups() []Group {
	groups := slices.DeleteFunc(list[Group](c, groupKind), func(g Group) bool { return g.Name == defaultGroup })
	for _, g := range groups {
		slices.Sort(g.Ports)
	}
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return groups
}

// Group returns the group with that name, or the zero Group unless there is exactly one.
func (c *Cloud) Group(name string) Group {
	return only(c.Groups(), func(g Group) bool { return g.Name == name })
}

func only[T any](all []T, wanted func(T) bool) (one T) {
	if found := slices.DeleteFunc(all, func(v T) bool { return !wanted(v) }); len(found) == 1 {
		return found[0]
	}
	return one
}

func list[T any](c *Cloud, k *kind) []T {
	var out map[string][]T
	must(c.Call(http.MethodGet, k.plural+"?tenant_id="+c.project, nil, &out))
	return out[k.plural]
}

// SetDistributed makes routers distributed by default, so that a new group is CREATED and not PENDING_CREATE until its agent answers.
func (c *Cloud) SetDistributed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.backend.setDistributed()
}

// SetQuota replaces the project's quota.
func (c *Cloud) SetQuota(q Quota) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.backend.setQuota(q.withDefaults())
}

// AddRule creates a rule and puts it first in the named policy, as an operator
// would by hand, and returns its ID. With no policy the rule is only created.
func (c *Cloud) AddRule(policy string, r Rule) (string, error) {
	var created map[string]Rule
	if err := c.Call(http.MethodPost, ruleKind.plural, object{ruleKind.singular: r}, &created); err != nil {
		return "", err
	}
	id := created[ruleKind.singular].ID
	if policy == "" {
		return id, nil
	}
	p := c.Policy(policy)
	if p.ID == "" {
		return "", fmt.Errorf("there is not exactly one policy named %q", policy)
	}
	return id, c.Call(http.MethodPut, policyKind.plural+"/"+p.ID+"/insert_rule", object{"firewall_rule_id": id}, nil)
}

// Call makes any FWaaS call by hand, with a path such as "firewall_rules/ID". It
// sends in and decodes into out, unless they are nil. A refusal is an *Error.
// The call is not journalled and meets no fault, but its pushes are recorded.
func (c *Cloud) Call(method, path string, in, out any) error {
	return call(http.HandlerFunc(c.serveNeutron), method, fwaasPath+path, in, out)
}

func call(h http.Handler, method, path string, in, out any) error {
	var body []byte
	if in != nil {
		var err error
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	r := httptest.NewRequestWithContext(context.Background(), method, path, bytes.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)

	if w.Code >= http.StatusBadRequest {
		refusal := struct{ NeutronError *Error }{&Error{Status: w.Code, Message: w.Body.String()}}
		_ = json.Unmarshal(w.Body.Bytes(), &refusal) // Any other body stays as the message.
		return refusal.NeutronError
	}
	if out == nil {
		return nil
	}
	return json.Unmarshal(w.Body.Bytes(), out)
}

func must(err error) {
	if err != nil {
		panic(fmt.Errorf("sandbox Neutron: %w", err))
	}
}
