package oneflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// The provider has no data source for services or templates, so OneFlow itself is asked.

// routes has where OneFlow keeps each type of resource.
var routes = map[string]string{address.TypeService: "/service", address.TypeTemplate: "/service_template"}

// A document is a service or a template.
type document struct {
	ID, Name string
	Template struct{ Body json.RawMessage }
}

func (d document) body() tfplan.Value { return tfplan.Value{Data: string(d.Template.Body)}.Decoded() }

func (d document) state() state { return stateOf(d.body()) }

func (d document) String() string { return escape.Terminal(fmt.Sprintf("%s (ID %s)", d.Name, d.ID)) }

// documents returns all of one type that this user can see.
func (c *cloud) documents(ctx context.Context, resourceType string) ([]document, error) {
	var reply struct {
		Pool *struct{ Document []document } `json:"DOCUMENT_POOL"`
	}
	if err := c.flow(ctx, http.MethodGet, routes[resourceType], nil, &reply); err != nil {
		return nil, err
	}
	if reply.Pool == nil {
		return nil, errNotOneFlow
	}
	return reply.Pool.Document, nil
}

// lacks reports whether OneFlow says that nothing has this ID. A proxy or a wrong path answers 404
// too, so the ID must also be missing from OneFlow's list. The list alone would not do, as it leaves
// out what the user may not see.
func (c *cloud) lacks(ctx context.Context, resourceType, id string) bool {
	answer, refused := errors.AsType[*refusal](c.flow(ctx, http.MethodGet, routes[resourceType]+"/"+url.PathEscape(id), nil, nil))
	if !refused || answer.status != http.StatusNotFound {
		return false
	}
	all, err := c.documents(ctx, resourceType)
	return err == nil && !slices.ContainsFunc(all, func(d document) bool { return d.ID == id })
}

// gone drops what has been deleted, since the provider fails every plan on it.
func gone(ctx context.Context, s *rollout.Stack) (mends []tf.Mend) {
	c, err := connectFor(s)
	if err != nil {
		return nil
	}
	for _, r := range s.State.Resources {
		owner, ours := address.Owner(r.Module, r.Type, r.Name)
		if !ours || routes[r.Type] == "" {
			continue
		}
		for _, instance := range r.Instances {
			// Terraform drops a deposed copy together with its successor, so both must be gone.
			remains := func(other tf.Instance) bool { return other.Key == instance.Key && !c.lacks(ctx, r.Type, other.ID()) }
			if instance.Deposed == "" && !slices.ContainsFunc(r.Instances, remains) {
				mends = append(mends, tf.Mend{
					Verb: tf.Drop, Resource: r.Address(instance),
					Note: fmt.Sprintf("OneFlow no longer has %s (ID %s), as after a deletion by hand. Applying drops it from the state first.", owner, instance.ID()),
				})
			}
		}
	}
	return mends
}

// search looks for the services that a killed run has started, and for whatever has a name that the plan would use.
func search(ctx context.Context, s *rollout.Stack) (rollout.Found, error) {
	resources := guard.Where(s.Plan.Resources, func(r *tfplan.Resource) bool {
		_, ours := r.Owner()
		return ours && routes[r.Type] != ""
	})
	if len(resources) == 0 || s.Options.Mode == tf.Destroy {
		return rollout.Found{}, nil
	}
	if mends := lateStarters(resources); len(mends) > 0 {
		return rollout.Found{Mends: mends}, nil
	}
	c, err := connectFor(s)
	if errors.Is(err, errComputedSettings) && !slices.ContainsFunc(resources, (*tfplan.Resource).Made) {
		return rollout.Found{}, nil
	}
	if err != nil {
		return rollout.Found{}, err
	}

	f := finder{resources: resources, unrecorded: map[string][]document{}}
	for resourceType := range routes {
		all, err := c.documents(ctx, resourceType)
		if err != nil {
			return rollout.Found{}, err
		}
		f.unrecorded[resourceType] = slices.DeleteFunc(all, func(d document) bool { return f.inState(d.ID) || d.state().ending() })
	}
	for _, r := range resources {
		if r.Is(tfplan.Create) {
			f.namesakes(r)
		}
		if wanted, configured := s.Intent.Services[r.Name]; configured && r.Type == address.TypeService && !r.Dropped() {
			f.lostCopies(r, wanted)
		}
	}
	return f.Found, nil
}

// lateStarters keeps each service that came up after Terraform had stopped waiting for it.
func lateStarters(resources []*tfplan.Resource) (mends []tf.Mend) {
	for _, r := range resources {
		if r.Type == address.TypeService && r.Tainted && r.Replaced() && refreshed(r).state.sound() {
			mends = append(mends, tf.Mend{
				Verb: tf.Untaint, Resource: cmp.Or(r.Previous, r.Address),
				Note: fmt.Sprintf("%s runs, though the state has it as a failed deployment. Applying corrects that first, and keeps it.", refreshed(r)),
			})
		}
	}
	return mends
}

// A finder compares a plan with what OneFlow has.
type finder struct {
	rollout.Found

	resources  []*tfplan.Resource    // the stack's services and templates
	unrecorded map[string][]document // those that the state lacks, by type
}

func (f *finder) inState(id string) bool {
	return slices.ContainsFunc(f.resources, func(r *tfplan.Resource) bool { return r.Before().At("id").Text() == id })
}

func (f *finder) namesakes(planned *tfplan.Resource) {
	owner, _ := planned.Owner()
	same := guard.Where(f.unrecorded[planned.Type], func(d document) bool { return d.Name == planned.After().At("name").Text() })
	if len(same) == 0 {
		return
	}
	namesake := rollout.Namesake{Planned: planned, What: string(owner.Kind), Name: same[0].Name}
	if len(same) == 1 {
		namesake.ID = same[0].ID
	}
	f.Namesakes = append(f.Namesakes, namesake)
}

// lostCopies takes in the copy of a service that the plan would start, if a killed run has started
// it already. It tells of other copies that the state lacks.
func (f *finder) lostCopies(planned *tfplan.Resource, wanted intent.Service) {
	owner, _ := planned.Owner()
	for _, d := range f.unrecorded[address.TypeService] {
		record, started := intent.ParseServiceRecord(d.body().At(intent.RecordKey).Text())
		if !started || d.Name != address.Suffixed(wanted.Name, record.Suffix) {
			continue
		}
		from := f.originOf(d, wanted.Template)
		isPlanned := planned.Is(tfplan.Create) && record.Suffix == wanted.Suffix && d.body().At(intent.DigestKey).Text() == wanted.Digest
		taken := slices.ContainsFunc(f.Mends, func(m tf.Mend) bool { return m.Resource == planned.Address })
		switch {
		case from == ownTemplate && isPlanned && !taken:
			f.Mends = append(f.Mends, tf.Mend{
				Verb: tf.TakeIn, Resource: planned.Address, ID: d.ID,
				Note: fmt.Sprintf("An earlier run started %s for %s, and did not record it in the state. Applying takes it in first.", d, owner),
			})
			if !d.state().mayServe() { // as the provider would have left it
				f.Mends = append(f.Mends, tf.Mend{Verb: tf.Taint, Resource: planned.Address})
			}
		case from == ownTemplate, from == unknownTemplate && isPlanned:
			f.Notes = append(f.Notes, fmt.Sprintf("Warning: the service %s is not in the state, and may be a copy of %s that a killed run started. "+
				"If it is nobody else's, delete it with: oneflow delete %s", d, owner, escape.Shell(d.ID)))
		}
	}
}

// An origin says which template a service was started from.
type origin int

const (
	unknownTemplate origin = iota
	ownTemplate
	otherTemplate
)

// originOf tells whether a service was started from the state's template of that key. All that a
// service keeps of its template is the second in which that was registered.
func (f *finder) originOf(d document, key string) origin {
	const registration = "registration_time"
	if key == "" { // the template is managed elsewhere, so others start services from it too
		return unknownTemplate
	}
	i := slices.IndexFunc(f.resources, func(r *tfplan.Resource) bool { return r.Type == address.TypeTemplate && r.Name == key && r.Exists() })
	if i < 0 {
		return otherTemplate
	}
	registered := f.resources[i].Before().At("template").Decoded().At("TEMPLATE", "BODY", registration).Text()
	isOfThatSecond := func(d document) bool { return d.body().At(registration).Text() == registered }
	if !isOfThatSecond(d) {
		return otherTemplate
	}
	if registered == "" || slices.ContainsFunc(f.unrecorded[address.TypeTemplate], isOfThatSecond) {
		return unknownTemplate
	}
	return ownTemplate
}
