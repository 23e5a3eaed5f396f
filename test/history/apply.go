package history

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/journal"
)

// A Runner is the program that applies the config.
type Runner string

// The runners.
const (
	Standpat  Runner = "standpat"  // standpat apply
	Terraform Runner = "terraform" // standpat synth with protect: true, and then terraform apply
)

var (
	crash       = regexp.MustCompile(`panic: |goroutine \d+ \[`)
	failedCheck = regexp.MustCompile(`(?i)(pre|post)condition failed|Instance cannot be destroyed`)
)

// An outcome is how a run ended.
type outcome struct {
	sandbox.Result
	refused bool
}

// apply makes one run, and checks what must hold after any.
func (s *site) apply(runner Runner, r run) outcome {
	s.commit()
	allowed, check := s.platform.observe(s, r)
	defer s.Watch.Allow(allowed...)()

	result, befell := s.start(runner, r)
	s.settle()
	o := outcome{result, result.Code == 3 || runner == Terraform && failedCheck.MatchString(result.Stderr)}
	s.count(o, befell)

	if crash.MatchString(o.Output()) {
		s.fail("nothing crashes", o.Result)
	}
	if o.refused && len(o.Journal.Writes()) > 0 {
		s.fail("a refused run writes nothing", o.Result)
	}
	if harm := check(); harm != "" {
		s.fail("a run leaves each object as it was or as configured", harm, "\n", o.Result)
	}
	if o.Code == 0 {
		s.checkDone(runner, o)
		s.lastGood = s.Read(configFile)
	}
	return o
}

// checkDone checks what exit 0 promises. Terraform alone promises only the empty plan.
func (s *site) checkDone(runner Runner, o outcome) {
	if amiss := s.platform.amiss(s); amiss != "" && runner == Standpat {
		s.fail("after exit 0 the cloud does what the config says", amiss, "\n", o.Result)
	}
	if len(o.Journal) == 0 && strings.Contains(o.Stdout, "No changes") {
		return // The run was that plan.
	}
	if plan := s.plan(runner); plan.Code != 0 {
		s.fail("exit 0 leaves an empty plan", o.Result, "\n", plan)
	}
}

func (s *site) plan(runner Runner) (plan sandbox.Result) {
	if runner == Terraform {
		plan = s.stack().Run("plan", "-detailed-exitcode")
	} else {
		plan = s.Standpat("plan", "-f", configFile, "--detailed-exitcode")
	}
	s.tally.CPU += plan.CPU
	return plan
}

func (s *site) stack() *sandbox.Root { return s.Stack("dev-" + s.platform.name) }

// start runs the apply, and returns the mishap if the run got as far as that.
func (s *site) start(runner Runner, r run) (sandbox.Result, mishap) {
	args := []string{"apply", "-f", configFile, "--auto-approve"}
	if r.rolling {
		args = append(args, "--rolling")
	}
	for _, refusal := range r.accepted {
		args = append(args, "--accept", refusal[strings.LastIndex(refusal, " ")+1:])
	}
	command := s.Command("standpat", args...)
	if runner == Terraform {
		synth := s.Standpat("synth", "-f", configFile)
		if synth.Code != 0 {
			return synth, ""
		}
		s.tally.CPU += synth.CPU
		if !s.initialized {
			s.stack().Init()
			s.initialized = true
		}
		command = s.stack().Command("apply", "-auto-approve")
	}
	return s.suffer(command, r)
}

func (s *site) suffer(command *sandbox.Command, r run) (sandbox.Result, mishap) {
	defer s.Journal.ClearFaults()
	var fault *journal.Fault
	switch anyWrite := (journal.Match{}); r.mishap {
	case "":
		return command.Run(), ""
	case failing:
		fault = s.Journal.FailNth(r.write, anyWrite, http.StatusForbidden)
	case killedAfter:
		fault = s.Journal.HoldNthResponse(r.write, anyWrite)
	default:
		fault = s.Journal.HoldNth(r.write, anyWrite)
	}

	process := command.Start()
	switch {
	case !process.Meets(fault):
		return process.Wait(), ""
	case r.mishap == interrupted:
		process.Interrupt()
		time.Sleep(300 * time.Millisecond) // for Terraform to hear of it; if it has not, the signal came a little later
		fault.Clear()
	case r.mishap != failing:
		process.Kill()
	}
	return process.Wait(), r.mishap
}

func (s *site) count(o outcome, befell mishap) {
	name := "failed"
	switch {
	case befell != "":
		name = string(befell) + " a write"
	case o.refused:
		name = "refused"
	case o.Code == 0:
		name = "succeeded"
	}
	s.tally.Outcomes[name]++
	s.tally.CPU += o.CPU
}
