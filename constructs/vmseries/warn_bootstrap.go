package vmseries

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/panos"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// PAN-OS skips a bootstrap setting that it does not understand, and boots without it.

var userAndKey = regexp.MustCompile(`^[^\s:]+:\S`)

// warnOfBootstrap never quotes a value, which may be a secret.
func (p Props) warnOfBootstrap(found *problem.List) {
	for _, key := range slices.Sorted(maps.Keys(p.BootstrapOptions)) {
		if meant := problem.Misspelt(key, panos.BootKeys()); meant != "" && token.Known(key) {
			found.Add(problem.At("bootstrap_options", key), "PAN-OS would ignore the key %q; did you mean %q?", key, meant)
		}
		value, choices := p.BootstrapOptions[key], panos.Choices(key)
		if choices != nil && value != "" && token.Known(value) && !slices.Contains(choices, value) {
			found.Add(problem.At("bootstrap_options", key), "PAN-OS would ignore this value of %s; write %s", key, strings.Join(choices, " or "))
		}
	}
	warnOfKeyWithoutUser(found, problem.At("ssh_keys"), p.SSHKeys)
	warnOfKeyWithoutUser(found, problem.At("bootstrap_options", panos.SSHKeys), p.BootstrapOptions[panos.SSHKeys])
	warnOfKeyWithoutUser(found, problem.At("metadata", panos.SSHKeys), p.Metadata[panos.SSHKeys])
}

func warnOfKeyWithoutUser(found *problem.List, at problem.Path, keys string) {
	lacksUser := func(line string) bool {
		line = strings.TrimSpace(line)
		return line != "" && !userAndKey.MatchString(line)
	}
	if token.Known(keys) && slices.ContainsFunc(strings.Split(keys, "\n"), lacksUser) {
		found.Add(at, "an SSH key has no user, so nobody could log in with it; write admin:KEY")
	}
}
