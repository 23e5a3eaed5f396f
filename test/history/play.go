package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/standpat/standpat/test/sandbox"
)

// A Player plays histories.
type Player struct {
	Runner Runner
	Open   func(testing.TB) *sandbox.Sandbox // sandbox.New or sandbox.NewExtended
}

// A Failure is a check that did not hold.
type Failure struct {
	Check   string  // what should have held, the same for every history
	Detail  string  // the command, its output and its writes
	History History // up to the step that failed
}

// A Tally counts what was played.
type Tally struct {
	Steps    int
	Outcomes map[string]int // of the runs, those that followed advice among them
	CPU      time.Duration
}

// A site is one environment, with the sandbox that it is deployed in.
type site struct {
	*sandbox.Sandbox
	owner    sandbox.Owner
	platform *platform
	runner   Runner
	tally    *Tally

	commits  []string
	lastGood string // the config that was last applied whole
	suffix   int    // the highest that bump has seen
	troubled bool   // the cloud has been told to fail

	initialized bool              // plain Terraform has run init
	ports       map[string]string // the IDs of the routers' ports, by their names
}

// Play plays h in a new sandbox, and returns the first failure or nil. It does not fail t.
func (p Player) Play(t testing.TB, h History) (tally Tally, failure *Failure) {
	tally.Outcomes = map[string]int{}
	owner := &attempt{TB: t}
	failure = catch(func() {
		defer owner.cleanUp()
		s := &site{Sandbox: p.Open(owner), owner: owner, platform: platforms[h.Platform], runner: p.Runner, tally: &tally}
		s.begin()
		for _, step := range h.Steps {
			tally.Steps++
			t.Logf("step %d: %s", tally.Steps, step)
			s.take(step)
		}
	})
	if failure != nil {
		failure.History = History{h.Platform, h.Steps[:tally.Steps]}
	}
	return tally, failure
}

func (s *site) begin() {
	s.Write(configFile, s.platform.config)
	if s.runner == Terraform && s.platform.onlyStandpat {
		s.fail("the runner suits the platform", "plain Terraform cannot play a history of", s.platform.name)
	}
	if s.runner == Terraform {
		s.put("protect", true)
	}
	if s.platform.prepare != nil {
		s.platform.prepare(s)
	}
	s.commits, s.lastGood = []string{s.Read(configFile)}, s.Read(configFile)
}

func (s *site) take(step string) {
	if r, ok := parseRun(step); ok {
		if o := s.apply(s.runner, r); o.refused && r.insists {
			for _, match := range acceptable.FindAllStringSubmatch(o.Output(), -1) {
				r.accepted = append(r.accepted, match[1])
			}
			s.apply(s.runner, r)
		}
		return
	}
	switch step {
	case revertStep:
		s.revert()
	case protectStep:
		toggle("protect", "true")(s)
	case recoverStep:
		s.recover()
	default:
		change, _ := s.platform.change(step)
		change(s)
		s.settle()
	}
}

func (s *site) settle() {
	if s.Compute.Idle(); s.platform.settle != nil {
		s.platform.settle(s)
	}
}

// fail ends the history.
func (s *site) fail(check string, detail ...any) {
	panic(&Failure{Check: check, Detail: fmt.Sprintln(append(detail, "\n--- "+configFile+"\n"+s.Read(configFile))...)})
}

func (s *site) must(err error) {
	if err != nil {
		s.fail("the step can be taken", err)
	}
}

func catch(f func()) (failure *Failure) {
	defer func() {
		thrown := recover()
		if failure, _ = thrown.(*Failure); thrown != nil && failure == nil {
			panic(thrown)
		}
	}()
	f()
	return nil
}

// An attempt owns a sandbox in a test's place, so that the test outlives a failure and can shrink it.
type attempt struct {
	testing.TB
	cleanups []func()
}

func (a *attempt) Cleanup(f func()) { a.cleanups = append(a.cleanups, f) }

func (a *attempt) Fatalf(format string, args ...any) {
	failure := &Failure{Check: "the sandbox's commands work", Detail: fmt.Sprintf(format, args...)}
	if strings.Contains(failure.Detail, "outage: ") {
		failure.Check = "the watch stays quiet"
	}
	panic(failure)
}

func (a *attempt) cleanUp() {
	for _, f := range a.cleanups {
		defer f()
	}
}
