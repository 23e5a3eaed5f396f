package vmseries

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
)

// A roll is one rolling run over a stack. It takes the turns in rounds. Those of a round take each step
// together, because the stack has one state: they wait side by side, and share each apply.
type roll struct {
	stack
	all []*turn

	id      string   // tells its records from those of any other run
	inState upgrades // the records, as its last apply left them
	halted  bool     // it no longer knows what the state holds, and so writes no more
}

func (s stack) newRoll() *roll {
	r := &roll{stack: s, all: s.turns(), id: rand.Text(), inState: recordedUpgrades(s.Plan.Plan, s.Intent)}
	for _, t := range r.all {
		t.unreachable = s.accepts(unreachable, t.firewall)
	}
	return r
}

func (r *roll) run(ctx context.Context) error {
	err := r.takeRounds(ctx)
	if !r.halted && !errors.Is(err, tf.ErrInterrupted) {
		err = errors.Join(err, r.dropFinishedRecords(ctx))
	}
	if err != nil {
		return r.withWhereItStopped(err)
	}
	return nil
}

func (r *roll) takeRounds(ctx context.Context) error {
	left := guard.Where(r.all, (*turn).comesBack)

	// The first round brings up what the others rely on. No plan has both retirements and firewalls that go down and come back.
	first := slices.DeleteFunc(slices.Clone(r.all), (*turn).comesBack)
	if arrivals := guard.Where(first, func(t *turn) bool { return !t.retires }); len(arrivals) > 0 {
		r.Tell(rollout.BringingUp{Objects: firewallsOf(arrivals)})
	}
	var err error
	if len(first) > 0 {
		err = r.takeRound(ctx, first)
	} else if r.mustPrepare() {
		err = r.write(nil, nil, func() error { return r.stage(ctx) })
	}

	// One firewall goes alone, so that a bad image or a bad config costs only that one.
	for total, limit := len(left), 1; err == nil && len(left) > 0; limit = max(1, r.Options.Parallel) {
		if left, err = r.weakestFirst(ctx, left); err != nil {
			break
		}
		round := takeTogether(left, limit)
		begun := rollout.StepBegun{Number: total - len(left) + 1, Of: total}
		for _, t := range round {
			begun.Writes = append(begun.Writes, t.firewall.String())
		}
		r.Tell(begun)
		err = r.takeRound(ctx, round)
		left = slices.DeleteFunc(left, func(t *turn) bool { return slices.Contains(round, t) })
	}
	return err
}

// takeRound takes some turns through their steps. After a failure, [turn.courseAfterFailure] says which go back, go on or stop.
func (r *roll) takeRound(ctx context.Context, round []*turn) error {
	steps := map[*turn][]step{}
	for _, t := range round {
		steps[t] = t.steps()
	}
	var failures []error
	moving := slices.Clone(round)
	for next := checkPeers; next <= awaitBalancers && len(moving) > 0; next++ {
		if takers := guard.Where(moving, func(t *turn) bool { return slices.Contains(steps[t], next) }); len(takers) > 0 {
			if err := r.take(ctx, next, takers); err != nil {
				failures = append(failures, err)
			}
		}
		if len(failures) == 0 {
			continue
		}
		if r.halted || ctx.Err() != nil {
			moving = nil
		}
		back := guard.Where(moving, func(t *turn) bool { return t.courseAfterFailure(next) == goBack })
		moving = guard.Where(moving, func(t *turn) bool { return t.courseAfterFailure(next) == carryOn })
		if err := r.takeBack(ctx, back); err != nil {
			failures = append(failures, err)
		}
	}
	for _, t := range round {
		outcome := "stopped"
		if slices.Contains(moving, t) {
			outcome, t.recorded = "done", false
		}
		if t.phased() {
			r.Tell(rollout.Turn{Object: t.firewall, Phase: outcome, Over: true})
		}
	}
	return errors.Join(failures...)
}

// sideBySide does some work for each turn at once, with the firewalls as the state has them now.
// A turn whose work fails has stopped.
func (r *roll) sideBySide(ctx context.Context, turns []*turn, work func(visit, context.Context) error) error {
	if len(turns) == 0 {
		return nil
	}
	site, err := r.site(ctx)
	if err != nil {
		return stop(turns, err)
	}
	jobs := make([]func() error, len(turns))
	for i, t := range turns {
		jobs[i] = func() error {
			t.err = errors.New("it was cut short") // stands if the work panics
			switch t.err = work(visit{t, site}, ctx); {
			case ctx.Err() != nil:
				t.err = tf.ErrInterrupted
			case t.err != nil:
				t.err = errors.New(r.Dir.Redact(t.err.Error()))
			}
			return t.err
		}
	}
	return rollout.Together(jobs)
}

// stop marks all the turns as failed for one cause, unless that is nil, and returns the cause.
func stop(turns []*turn, cause error) error {
	for _, t := range turns {
		if cause != nil {
			t.err = cause
		}
	}
	return cause
}

// withWhereItStopped adds how the run leaves each firewall, and the ways on from there.
func (r *roll) withWhereItStopped(err error) error {
	for _, t := range r.all {
		record, underWay := r.inState[t.firewall]
		if underWay && t.recorded {
			err = fmt.Errorf("%w\n%s", err, r.whereItStands(t, record))
		}
	}
	untouched := guard.Where(r.all, func(t *turn) bool { return t.held() && !t.recorded })
	if len(untouched) == 0 || r.halted {
		return err
	}
	return fmt.Errorf("%w\nThe rollout stopped before taking down %s. Once the fleet is healthy, run the command again; it carries on from there", err, prose.And(firewallsOf(untouched)))
}

func (r *roll) whereItStands(t *turn, record upgrade) string {
	text := fmt.Sprintf("%s is left in the phase %s", t.firewall, record.Phase)
	if t.membership == keptOut {
		text += ", out of its instance group"
	}
	text += ". To carry on, run the same command again."
	if !t.held() && !t.retires && record.Phase == booting {
		mend := "mend the config"
		if record.InService {
			mend += " or go back to the image " + record.Image
		}
		text += fmt.Sprintf(" To give it another VM first, %s, and %s", mend, r.howToRedeploy(t.firewall))
	}
	return r.Dir.Redact(text)
}
