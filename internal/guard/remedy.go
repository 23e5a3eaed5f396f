package guard

import (
	"fmt"
	"strconv"
	"strings"
)

// A stack is made from a config file or by a Go program, and a remedy must speak of the one that
// its reader has.

// InWords returns the one of two wordings that fits the way the stack was made.
func (r *Result) InWords(forConfig, forGo string) string {
	if r.FromGo {
		return forGo
	}
	return forConfig
}

// Source names what the user edits to change the stack.
func (r *Result) Source() string { return r.InWords("config", "program") }

// HowToRetire ends a sentence such as "To delete it, ...".
func (r *Result) HowToRetire(addresses ...string) string {
	var quoted []string
	for _, address := range addresses {
		quoted = append(quoted, strconv.Quote(address))
	}
	return r.InWords(
		fmt.Sprintf("add to the config: retire: [%s]", strings.Join(addresses, ", ")),
		fmt.Sprintf("add to the program: lifecycle.Retire(stack, %s)", strings.Join(quoted, ", ")))
}

// HowToRedeploy ends a sentence such as "To rebuild it, ...". The command, if there is one, follows the words.
func (r *Result) HowToRedeploy(address string) (words, command string) {
	if r.FromGo {
		return "give Lifecycle.Redeploy a new value in its props.", ""
	}
	return "run:", "standpat redeploy " + address
}

// AdviseRedeploy adds to a remedy how to redeploy s. The purpose starts that sentence: "To rebuild it".
func (j *Review) AdviseRedeploy(refusal Refusal, s *Subject, purpose string) Refusal {
	words, command := j.Result.HowToRedeploy(s.String())
	refusal.Remedy = strings.TrimSpace(refusal.Remedy + " " + purpose + ", " + words)
	return refusal.WithCommand(command)
}

// WithCommand returns the refusal with a command that completes its remedy.
func (r Refusal) WithCommand(command string) Refusal {
	r.Command = command
	return r
}
