package bench

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/standpat/standpat/policy"
)

// Each job runs in a process of its own, so that its peak memory is its own and
// a BDD that does not finish can be stopped.
const (
	policyJobVariable = "STANDPAT_POLICY_JOB"
	policyJobTime     = 60 * time.Second // of CPU
	policyJobBytes    = 4 << 30
)

// A policyResult holds the answers of a job, by question.
type policyResult struct {
	Answers   map[string][]string // nil if the job was stopped
	CPU       time.Duration       // in all threads, without reading the rules
	PeakBytes int64               // resident, of the whole process
}

// BenchmarkPolicy measures lint and a diff after 100 moves on the ClassBench
// sets, and holds their answers to those of a BDD wherever that finishes.
//
// The ratio is the BDD's time to find the shadowed rules over the time of all
// of lint, which also names what shadows them and finds redundant rules.
func BenchmarkPolicy(b *testing.B) {
	if job := os.Getenv(policyJobVariable); job != "" {
		servePolicyJob(b, job)
	}
	for _, set := range []string{"acl1_1k", "fw1_1k", "ipc1_1k", "acl1_10k", "fw1_10k", "ipc1_10k"} {
		b.Run(set, func(b *testing.B) {
			classBench(b, set) // to skip here if it is absent
			lint, diff := runPolicyJob(b, "lint", set), runPolicyJob(b, "diff", set)
			if lint.Answers == nil || diff.Answers == nil {
				b.Fatalf("lint or diff was stopped after %v or %d MB", policyJobTime, policyJobBytes>>20)
			}
			b.ReportMetric(0, "ns/op")
			lint.report(b, "lint")
			diff.report(b, "diff")

			for _, q := range []struct {
				name string
				ours policyResult
			}{{"shadowed", lint}, {"redundant", lint}, {"changes", diff}} {
				theirs := runPolicyJob(b, q.name, set)
				if q.name == "shadowed" {
					theirs.report(b, "bdd")
					unit := "bdd/lint"
					if theirs.Answers == nil {
						unit += "-at-least"
					}
					b.ReportMetric(float64(theirs.CPU)/float64(lint.CPU), unit)
				}
				got, want := q.ours.Answers[q.name], theirs.Answers[q.name]
				if theirs.Answers == nil {
					b.Logf("%s: %d; not compared, as the BDD was stopped at %.0f s and %d MB", q.name, len(got), theirs.CPU.Seconds(), theirs.PeakBytes>>20)
					break // each question is harder than the one before
				}
				if !slices.Equal(got, want) {
					b.Fatalf("%s: got %v, but the BDD says %v", q.name, got, want)
				}
				b.Logf("%s: %d, the same as the BDD's in %.1f s", q.name, len(got), theirs.CPU.Seconds())
			}
		})
	}
}

func (r policyResult) report(b *testing.B, name string) {
	b.ReportMetric(r.CPU.Seconds(), name+"-cpu-s")
	b.ReportMetric(float64(r.PeakBytes>>20), name+"-MB")
}

func runPolicyJob(b *testing.B, question, set string) (result policyResult) {
	b.Helper()
	file := filepath.Join(b.TempDir(), "result.json")
	cmd := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkPolicy$")
	cmd.Env = append(os.Environ(), policyJobVariable+"="+question+" "+set+" "+file)
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s on %s: %v\n%s", question, set, err, output)
	}
	data, err := os.ReadFile(file)
	if err = errors.Join(err, json.Unmarshal(data, &result)); err != nil {
		b.Fatal(err)
	}
	return result
}

// servePolicyJob does the work of runPolicyJob in the child, and exits.
func servePolicyJob(b *testing.B, job string) {
	words := strings.SplitN(job, " ", 3)
	question, set, file := words[0], words[1], words[2]
	rules, moved := classBench(b, set)
	start, _ := ownUsage(b)

	var result policyResult
	done := make(chan map[string][]string)
	go func() {
		answers, err := answerPolicy(question, rules, moved)
		if err != nil {
			panic(err)
		}
		done <- answers
	}()
	for result.Answers == nil && result.CPU < policyJobTime && result.PeakBytes < policyJobBytes {
		select {
		case result.Answers = <-done:
		case <-time.After(100 * time.Millisecond):
		}
		result.CPU, result.PeakBytes = ownUsage(b)
		result.CPU -= start
	}
	data, err := json.Marshal(result)
	if err = errors.Join(err, os.WriteFile(file, data, 0o600)); err != nil {
		b.Fatal(err)
	}
	os.Exit(0)
}

func answerPolicy(question string, rules, moved []policy.Rule) (map[string][]string, error) {
	answers := map[string][]string{}
	switch question {
	case "lint":
		findings, err := policy.Lint(rules, 0)
		for _, f := range findings {
			answers[string(f.Kind)] = append(answers[string(f.Kind)], f.Rule)
		}
		return answers, err
	case "diff":
		changes, err := policy.Diff(rules, moved, 0)
		for _, c := range changes {
			answers["changes"] = append(answers["changes"], c.Before.Rule+">"+c.After.Rule)
		}
		return answers, err
	}
	diagram, err := newBDD()
	if err != nil {
		return nil, err
	}
	switch question {
	case "shadowed":
		answers[question] = diagram.shadowed(rules)
	case "redundant":
		answers[question] = diagram.redundant(rules)
	case "changes":
		answers[question] = diagram.changes(rules, moved)
	}
	if diagram.Errored() {
		return nil, errors.New(diagram.Error())
	}
	return answers, nil
}

func ownUsage(b *testing.B) (cpu time.Duration, peakBytes int64) {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	if peakBytes = usage.Maxrss; runtime.GOOS != "darwin" {
		peakBytes *= 1024
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), peakBytes
}
