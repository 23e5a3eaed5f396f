// Package guard judges a Terraform plan: it says what the plan does to each firewall, service and
// policy, and refuses what nobody asked for.
//
// It reads plan JSON and nothing else. It knows no config file, runs no program and prints nothing.
package guard

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
)

// Options are the requests that do not travel in the plan.
type Options struct {
	// Accept has the IDs of refusals to let through, beside those that the stack accepts.
	Accept []string

	// Destroy says that the user asked for the whole stack to be destroyed, which retires everything in it.
	Destroy bool
}

// Judge reads the output of terraform show -json for a saved plan. Input that is no whole plan is
// an error; a plan that must not be applied is a [Result] with refusals.
func Judge(planJSON []byte, options Options) (*Result, error) {
	p, err := readPlan(planJSON)
	if err != nil {
		return nil, err
	}
	j := &judge{plan: p, intent: intent.New(""), destroy: options.Destroy, result: &Result{}}
	if variable, ok := p.Variables[intent.Variable]; ok {
		text, _ := variable.Value.(string)
		if j.intent, err = intent.Parse(text); err != nil {
			return nil, err
		}
		j.synthesized = true
	}
	j.result.Stack = j.intent.Name
	j.result.Accepts = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(options.Accept), maps.Keys(j.intent.Accept)))))

	secrets := secretsOf(p)
	for _, r := range p.Resources {
		r.secrets = secrets
	}
	subjects := j.gather()
	j.wholePlan(subjects)
	j.rules = j.indexRules()
	for _, s := range subjects {
		j.subject(s, subjects)
		j.adoption(s)
	}
	j.fleets(subjects)
	j.quota()
	for _, s := range subjects {
		j.result.Objects = append(j.result.Objects, s.report)
	}
	return j.result, nil
}

type judge struct {
	plan        *plan
	intent      *intent.Stack // empty unless the plan was synthesized
	synthesized bool
	destroy     bool
	rules       ruleIndex
	result      *Result
}

func (j *judge) subject(s *subject, all []*subject) {
	mainType := mainTypes[s.report.Object.Kind]
	if !s.ours() {
		mainType = s.main().Type
	}
	if s.report.Object.Kind != address.Firewall && j.plan.vanished(s.main()) {
		s.note("It was deleted outside Terraform.")
	}
	switch {
	case s.report.Object.Kind == address.Firewall:
		j.firewall(s)
	case s.report.Object.Kind == address.Service:
		j.service(s)
	case mainType == address.TypeTemplate:
		j.template(s)
	case mainType == address.TypePolicy:
		j.policy(s)
	case mainType == address.TypeGroup:
		j.group(s, all)
	default:
		j.foreign(s)
	}
}

// A subject is an object with its resources. A resource of a judged type that standpat did not
// make is a subject of its own.
type subject struct {
	report    Object
	resources []*resource

	configured bool // the intent has it
	retired    bool
}

func (s *subject) String() string { return s.report.Address }

func (s *subject) ours() bool { return s.report.Object != address.Object{} }

// all returns the resources of a type.
func (s *subject) all(resourceType string) []*resource {
	return slices.DeleteFunc(slices.Clone(s.resources), func(r *resource) bool { return r.Type != resourceType })
}

// one returns the current resource of a type, or nil.
func (s *subject) one(resourceType string) *resource {
	var found *resource
	for _, r := range s.all(resourceType) {
		if r.Deposed == "" && (found == nil || r.stays()) {
			found = r
		}
	}
	return found
}

// main returns the resource that the object stands or falls with, or nil.
func (s *subject) main() *resource {
	if !s.ours() {
		return s.resources[0]
	}
	return s.one(mainTypes[s.report.Object.Kind])
}

// alias returns "as NAME" if r is to have a name that is not the object's key.
func (s *subject) alias(r *resource) string {
	if name := r.after().at("name"); name.text() != s.report.Object.Key {
		return "as " + name.String()
	}
	return ""
}

func (s *subject) note(format string, args ...any) {
	s.report.Notes = append(s.report.Notes, fmt.Sprintf(format, args...))
}

func (s *subject) refusal(kind Kind, cause, remedy string) Refusal {
	return Refusal{Kind: kind, Objects: []string{s.String()}, Cause: s.String() + " " + cause + ".", Remedy: remedy}
}

var mainTypes = map[address.Kind]string{
	address.Firewall: address.TypeInstance,
	address.Template: address.TypeTemplate,
	address.Service:  address.TypeService,
	address.Policy:   address.TypePolicy,
	address.Group:    address.TypeGroup,
}

var judgedTypes = []string{
	address.TypeInstance, address.TypeIP, address.TypeInstanceGroup, address.TypeMembership,
	address.TypeTemplate, address.TypeService,
	address.TypeRule, address.TypePolicy, address.TypeGroup,
}

// gather sorts the plan's resources into subjects, and lists the rest as not judged.
func (j *judge) gather() []*subject {
	owned := j.configured()
	for _, r := range j.plan.Resources {
		// What has left the config is known only by its address.
		if owner, ok := j.owner(r); ok && owned[owner] == nil && r.dropped() && slices.Contains(judgedTypes, r.Type) &&
			(j.intent.Retires(owner) || looksOurs(r)) {
			owned[owner] = &subject{report: Object{Address: owner.String(), Object: owner}, retired: j.intent.Retires(owner)}
		}
	}

	subjects := slices.SortedFunc(maps.Values(owned), func(a, b *subject) int { return a.report.Object.Compare(b.report.Object) })
	for _, r := range j.plan.Resources {
		owner, ok := j.owner(r)
		switch s := owned[owner]; {
		case ok && s != nil && (s.configured || r.dropped()):
			s.resources = append(s.resources, r)
		case slices.Contains(judgedTypes, r.Type):
			subjects = append(subjects, &subject{report: Object{Address: r.String()}, resources: []*resource{r}})
		case r.action() != None:
			j.result.Others = append(j.result.Others, Resource{Address: r.String(), Action: r.action()})
		}
	}
	if j.destroying() {
		subjects = where(subjects, func(s *subject) bool { return len(s.resources) > 0 })
	}
	for _, object := range j.intent.Retire {
		if owned[object] == nil && !j.destroy {
			j.result.Notes = append(j.result.Notes, fmt.Sprintf("%s is retired, and this plan has nothing of it to delete.", object))
		}
	}
	for _, s := range subjects {
		s.retired = s.retired || j.destroy
		s.report.Imports = slices.ContainsFunc(s.resources, (*resource).imported)
		s.report.Action = s.action()
		if len(s.resources) == 0 {
			s.report.Summary = "not in this plan"
		}
	}
	return subjects
}

// looksOurs tells the resource of an object from a user's own that has the same kind of address.
func looksOurs(r *resource) bool {
	switch r.Type {
	case address.TypeInstance:
		return r.before().at("can_ip_forward").data != false && (r.Module == "" || r.Name == "this")
	case address.TypeIP:
		return r.Module == ""
	case address.TypeInstanceGroup, address.TypeMembership:
		return false
	case address.TypeRule:
		return strings.Contains(r.key(), "@")
	default:
		return true
	}
}

// configured returns a subject for each object of the intent.
func (j *judge) configured() map[address.Object]*subject {
	subjects := map[address.Object]*subject{}
	add := func(object address.Object) {
		subjects[object] = &subject{report: Object{Address: object.String(), Object: object}, configured: true}
	}
	for key := range j.intent.Firewalls {
		add(address.Firewall.Named(key))
	}
	for key := range j.intent.Templates {
		add(address.Template.Named(key))
	}
	for key := range j.intent.Services {
		add(address.Service.Named(key))
	}
	for key := range j.intent.Policies {
		add(address.Policy.Named(key))
	}
	for key := range j.intent.Groups {
		add(address.Group.Named(key))
	}
	return subjects
}

// owner returns the object that r would belong to, if standpat made it.
func (j *judge) owner(r *resource) (address.Object, bool) {
	// standpat gives an index only to services, rules and what is in the vendor's module.
	indexed := r.Type == address.TypeService || r.Type == address.TypeRule
	inModule := r.Type == "null_resource" || strings.HasPrefix(r.Type, "google_compute_") && slices.Contains(judgedTypes, r.Type)
	if !j.synthesized || r.Module == "" && indexed != (r.Index != nil) || r.Module != "" && !inModule {
		return address.Object{}, false
	}
	return address.Owner(r.Module, r.Type, r.Name)
}

// action says what happens to the subject as a whole, with no thought of whether it was asked for.
func (s *subject) action() Action {
	main := s.main()
	switch {
	case len(s.resources) == 0, slices.ContainsFunc(s.resources, func(r *resource) bool { return r.is(opUnknown) }):
		return Unknown
	case main == nil && !s.configured:
		return s.resources[0].action()
	case main.action() != None && main.action() != Move:
		return main.action()
	}
	action := None
	for _, r := range s.resources {
		switch {
		case r.action() == Move:
			action = Move
		case r.action() != None && slices.Contains(judgedTypes, r.Type):
			return Update
		}
	}
	return action
}
