package oneflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// The provider scales roles by their position, and records a refused scale as done. So standpat
// calls OneFlow itself and records nothing: each plan compares the wanted size with the VMs that run.

// sizes compares a service that stays with the sizes that it is kept at.
func (j *judge) sizes(s *guard.Subject, running service, wanted intent.Service) {
	for _, name := range slices.Sorted(maps.Keys(wanted.Scale)) {
		size := wanted.Scale[name]
		role, exists := running.role(name)
		setting := guard.Setting{Name: "scale." + name, Live: strconv.Itoa(len(role.vms)), Wanted: strconv.Itoa(size), State: guard.Pending}
		switch {
		case !exists:
			setting.Live, setting.State = "no such role", guard.Held
		case len(role.vms) == size:
			setting.State = guard.Current
		case s.Report.Imports:
			cause := fmt.Sprintf("is being adopted, which must change nothing, but its role %s would be scaled from %s to %d", name, setting.Live, size)
			j.Refuse(s.Refusal(guard.Adoption, cause, "Adopt it at the size that it has, and scale it afterwards."), running.id, name, setting.Wanted)
		}
		s.Report.Settings = append(s.Report.Settings, setting)
		if setting.State != guard.Pending {
			continue
		}
		j.Result.Changes = true
		if s.Report.Action == guard.None || s.Report.Action == guard.Move {
			s.Report.Action = guard.Update
		}
		s.Report.Changes = append(s.Report.Changes, guard.Change{Attribute: setting.Name, Before: setting.Live, After: setting.Wanted})
		if surplus := role.surplus(size); len(surplus) > 0 {
			s.Note("Role %s loses its oldest VMs, which are terminated: %s.", name, vmList(surplus))
		}
	}
}

// getsVMs reports whether scaling will bring up a service that runs with no VMs.
func getsVMs(running service, wanted intent.Service) bool {
	return running.state.sound() && slices.ContainsFunc(running.roles, func(r role) bool { return wanted.Scale[r.name] > 0 })
}

func vmList(ids []int) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = fmt.Sprint("VM ", id)
	}
	return prose.And(names)
}

// sizesAfterRedeploy lists the roles that would start at another size than they have now.
func sizesAfterRedeploy(running service, wanted intent.Service) (changes []guard.Change) {
	sizes := sizesIn(valueOf(wanted.Content))
	for name, size := range wanted.Scale {
		sizes[name] = size
	}
	for _, role := range running.roles {
		if size, known := sizes[role.name]; known && fmt.Sprint(size) != strconv.Itoa(len(role.vms)) {
			changes = append(changes, guard.Change{Attribute: "VMs of " + role.name, Before: strconv.Itoa(len(role.vms)), After: fmt.Sprint(size)})
		}
	}
	return changes
}

// scaleAll brings the roles of a stack's services to their sizes, once Terraform has done its part.
func scaleAll(ctx context.Context, s *rollout.Stack) error {
	if s.Options.Mode != tf.Normal {
		return nil
	}
	var scaled bool
	for _, r := range s.Plan.Resources {
		object, _ := r.Owner()
		sizes := s.Intent.Services[object.Key].Scale
		if r.Type != address.TypeService || !r.Stays() || len(sizes) == 0 {
			continue
		}
		job, err := newScaler(ctx, s, object, r)
		for _, role := range growingFirst(job.shown, sizes) {
			if shown, exists := job.shown.role(role); err == nil && (r.Made() || exists && len(shown.vms) != sizes[role]) {
				err = job.scale(ctx, role, sizes[role])
			}
		}
		if ctx.Err() != nil {
			return tf.ErrInterrupted
		}
		if err != nil {
			return fmt.Errorf("%s is not at its size: %w", object, err)
		}
		scaled = scaled || job.wrote
	}
	if scaled {
		return s.RefreshOutputs(ctx)
	}
	return nil
}

// growingFirst orders roles so that none loses a VM before the others have got theirs, since those
// may be meant to take over from it.
func growingFirst(running service, sizes map[string]int) []string {
	var growing, shrinking []string
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		if role, _ := running.role(name); sizes[name] == 0 || sizes[name] < len(role.vms) {
			shrinking = append(shrinking, name)
		} else {
			growing = append(growing, name)
		}
	}
	return append(growing, shrinking...)
}

// A scaler resizes the roles of one service.
type scaler struct {
	stack  *rollout.Stack
	cloud  *cloud
	object address.Object
	shown  service // as the user saw it in the plan; only the ID if this run has started it
	limit  time.Duration
	wrote  bool
}

const defaultTimeout = 20 * time.Minute // the provider's

func newScaler(ctx context.Context, s *rollout.Stack, object address.Object, r *tfplan.Resource) (job *scaler, err error) {
	limit, _ := time.ParseDuration(r.After().At("timeouts", "update").Text())
	job = &scaler{stack: s, object: object, shown: refreshed(r), limit: cmp.Or(limit, defaultTimeout)}
	if job.cloud, err = connectFor(s); err != nil || !r.Made() {
		return job, err
	}
	state, err := s.Dir.State(ctx)
	if err != nil {
		return job, err
	}
	job.shown = service{id: idsIn(state)[object][r.Key()]}
	return job, nil
}

func (job *scaler) scale(ctx context.Context, name string, size int) error {
	atSize := func(now service) bool {
		role, _ := now.role(name)
		return len(role.vms) == size && now.state.is(running, cooldown)
	}
	now, err := job.await(ctx, "be ready to scale", func(now service) bool { return now.state == running || atSize(now) })
	if err != nil {
		return err
	}
	role, exists := now.role(name)
	switch {
	case !exists:
		return fmt.Errorf("it has no role %s; correct its scale", name)
	case atSize(now):
		return nil
	case !job.wasShown(name, role.surplus(size), size):
		return fmt.Errorf("the plan is stale, because role %s has other VMs now, and would lose %s; plan again", name, vmList(role.surplus(size)))
	}

	if err := job.cloud.scale(ctx, now.id, name, size); err != nil {
		if _, refused := errors.AsType[*refusal](err); refused {
			return fmt.Errorf("OneFlow refused to scale role %s to %d: %w\nA running service keeps the min_vms and max_vms that it was started with. "+
				"If those are the cause, restore the size or redeploy it. If not, mend the cause and run the command again", name, size, err)
		}
		return fmt.Errorf("OneFlow was not reached (%w); run the command again", err)
	}
	job.wrote = true
	if _, err := job.await(ctx, fmt.Sprintf("have %s in role %s", prose.Count(size, "VM"), name), atSize); err != nil {
		return err
	}
	job.stack.Tell(rollout.Reached{Object: job.object, State: fmt.Sprintf("at %s in role %s", prose.Count(size, "VM"), name)})
	return nil
}

// wasShown reports whether the plan named every VM that would be terminated. A service that this
// run has started has nothing to lose.
func (job *scaler) wasShown(name string, surplus []int, size int) bool {
	shown, existed := job.shown.role(name)
	return !existed || !slices.ContainsFunc(surplus, func(vm int) bool { return !slices.Contains(shown.surplus(size), vm) })
}

// await reads the service until it is ready, or is in a state that no wait will change.
func (job *scaler) await(ctx context.Context, until string, ready func(service) bool) (now service, err error) {
	err = job.stack.Await(ctx, func() (*rollout.Wait, error) {
		switch now, err = job.cloud.service(ctx, job.shown.id); {
		case err != nil:
			return nil, fmt.Errorf("it could not be read (%w); run the command again", err)
		case ready(now):
			return nil, nil
		case !now.state.sound():
			return nil, fmt.Errorf("it %s. %s", now.outage(true), now.wayBack())
		}
		return &rollout.Wait{
			Waiting: rollout.Waiting{Objects: []address.Object{job.object}, Until: until, Limit: job.limit},
			Overdue: fmt.Errorf("after %s it is %s, and has yet to %s; raise timeouts.update, or run the command again", job.limit, now.condition(), until),
		}, nil
	})
	return now, err
}
