package config

import (
	"fmt"
	"math/big"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/problem"
)

// Redeploy gives each addressed firewall or service its next suffix, and returns those by address.
// The address fleet/KEY stands for all the firewalls of that fleet.
// It writes to the environment's own file and never to one that it extends, keeps comments and
// layout, and makes all of the changes or none.
func Redeploy(file string, addresses ...string) (map[string]string, error) {
	data, err := document.ReadFile(file)
	if err != nil {
		return nil, err
	}
	env, err := parse(file, data, &Environment{})
	if err != nil {
		return nil, err
	}
	suffixes := map[string]string{}
	for _, text := range addresses {
		bumped, err := env.redeployable(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		for _, b := range bumped {
			suffix, keys := nextSuffix(env.suffix(b.path)), keysIn(b.path)
			suffixes[b.object.String()] = suffix
			if data, err = document.Set(file, data, append(keys, "redeploy"), suffix); err != nil {
				// The object may stand in a base, where a suffix would redeploy it in every environment.
				at := env.merged.Get(b.path...).Position()
				if at.File != file {
					at = document.Position{File: file, Line: 1, Column: 1}
				}
				return nil, fmt.Errorf("%s: the suffix of %s is unchanged: %w; write redeploy: %s by hand, under %s in this file",
					at, text, err, suffix, strings.Join(keys, "."))
			}
		}
	}
	if _, err := parse(file, data, &Environment{}); err != nil {
		return nil, fmt.Errorf("%s is unchanged, because with the next suffix it would have these faults:\n%w", file, err)
	}

	if err := rewrite(file, data); err != nil {
		return nil, err
	}
	return suffixes, nil
}

// rewrite replaces a file's content in one step.
func rewrite(file string, data []byte) error {
	target, err := filepath.EvalSymlinks(file)
	if err == nil {
		err = renameio.WriteFile(target, data, 0o644, renameio.WithTempDir(filepath.Dir(target))) // it keeps the file's own mode
	}
	if err != nil {
		return fmt.Errorf("%s is unchanged: %w", file, err)
	}
	return nil
}

// A bump is an object, and the path under which its next suffix is written.
type bump struct {
	object address.Object
	path   []any
}

// redeployable returns the firewall or service with the given address, or the firewalls of a fleet.
func (e *Environment) redeployable(text string) ([]bump, error) {
	if fleet, ok := strings.CutPrefix(text, "fleet/"); ok {
		return e.firewallsOf(fleet)
	}
	object, err := address.Parse(text)
	if err != nil {
		return nil, err
	}
	paths := objects(e.merged)
	switch {
	case !object.Kind.Info().Redeploys:
		return nil, fmt.Errorf("%s is updated in place and has no suffix; only a firewall or a service is redeployed", object)
	case paths[object] == nil:
		return nil, noSuchObject(object, paths)
	}
	return []bump{{object, paths[object]}}, nil
}

// firewallsOf bumps each firewall where it gets its suffix, so that one line is enough for those that have their fleet's.
func (e *Environment) firewallsOf(fleet string) ([]bump, error) {
	path := []any{"vmseries", "fleets", fleet}
	if fleets := e.merged.Get("vmseries", "fleets").Keys(); !slices.Contains(fleets, fleet) {
		return nil, fmt.Errorf("there is no fleet %q; %s", fleet, problem.Suggest(fleet, fleets))
	}
	var bumps []bump
	for _, key := range e.merged.Get(path...).Get("firewalls").Keys() {
		b, own := bump{address.Firewall.Named(key), path}, append(slices.Clip(path), "firewalls", key)
		if suffix := e.merged.Get(own...).Get("redeploy"); suffix.Exists() || suffix.IsNull() {
			b.path = own
		}
		bumps = append(bumps, b)
	}
	if len(bumps) == 0 {
		return nil, fmt.Errorf("the fleet %s has no firewalls, so there is nothing to redeploy", fleet)
	}
	return bumps, nil
}

// suffix returns the suffix in force at the path of an object or a fleet.
func (e *Environment) suffix(path []any) string {
	at := e.merged.Get(path...)
	if path[0] == "vmseries" {
		fleet := path[:len(path)-2]
		at = at.Over(e.merged.Get(fleet...))
	}
	return at.Get("redeploy").Text()
}

// nextSuffix counts on: none to r2, r2 to r3, v09 to v10, and blue to blue-2.
func nextSuffix(suffix string) string {
	if suffix == "" {
		return "r2"
	}
	stem := strings.TrimRight(suffix, "0123456789")
	number, counted := new(big.Int).SetString(suffix[len(stem):], 10)
	if !counted {
		return suffix + "-2"
	}
	return fmt.Sprintf("%s%0*d", stem, len(suffix)-len(stem), number.Add(number, big.NewInt(1)))
}
