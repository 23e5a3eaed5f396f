package rollout

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// A Namesake is something in a cloud that has the name of what a plan creates, and that may or may
// not be the stack's own.
type Namesake struct {
	Planned *tfplan.Resource
	What    string // such as "VM"
	Name    string
	ID      string // as an import takes it; empty if there are several

	// InTheWay says that the create would fail. Otherwise it would make a second of that name.
	InTheWay bool

	Caution string // a sentence on what to see to before it is taken into the state, if any
}

func (n Namesake) String() string { return "the " + n.What + " " + n.Name }

// A finding is a refusal with the facts that its ID is made from.
type finding struct {
	guard.Refusal
	facts []string
}

// judgeNamesakes refuses the namesakes or warns of them. If the user has accepted those that are in
// the way, it returns the mends that take them in.
func (s *Stack) judgeNamesakes(ctx context.Context, all []Namesake) (mends []tf.Mend) {
	inTheWay := guard.Where(all, func(n Namesake) bool { return n.InTheWay })
	if len(inTheWay) == 0 {
		// In an environment that is deployed, a name that is used twice says nothing about its state.
		if len(all) > 0 && s.State.Empty() {
			s.judgeDuplicates(ctx, all)
		}
		return nil
	}

	f := s.findingOf(inTheWay, "so the create would fail")
	if other, ok := s.holderOf(ctx, inTheWay); ok {
		f.Kind, f.Cause = guard.ManagedElsewhere, f.Cause+" "+other.sentence()
		f.Remedy = s.howToRejoin(other) + " If this is another environment, give its objects other names."
		s.refuse(f)
		return nil
	}
	f.Remedy = "If a state that has them lies elsewhere, as in another checkout or under a former name, bring it here or restore the backend. " +
		"If they are somebody else's, choose other names. If a killed run made them, or their state is lost for good, accepting this takes them into the state."
	for _, n := range inTheWay {
		if !strings.Contains(f.Remedy, n.Caution) {
			f.Remedy += " " + n.Caution
		}
	}
	if !s.refuse(f) {
		return nil
	}
	for _, n := range inTheWay {
		mends = append(mends, tf.Mend{Verb: tf.TakeIn, Resource: n.Planned.Address, ID: n.ID, Note: fmt.Sprintf("Applying takes %s into the state, as was accepted.", n)})
	}
	return mends
}

// judgeDuplicates warns of a first deployment that would make a second of each namesake. A
// protected stack refuses it.
func (s *Stack) judgeDuplicates(ctx context.Context, namesakes []Namesake) {
	f := s.findingOf(namesakes, "so this first deployment would make a second of each")
	f.Remedy = "If they are this environment's, its state lies elsewhere, as in another checkout or under a former name: bring it here or restore the backend."
	if other, ok := s.holderOf(ctx, namesakes); ok {
		f.Cause, f.Remedy = f.Cause+" "+other.sentence(), s.howToRejoin(other)
	}
	if s.Intent.Protect {
		s.refuse(f)
	} else {
		s.Result.Notes = append(s.Result.Notes, "Warning: "+f.Cause+" "+f.Remedy)
	}
}

func (s *Stack) findingOf(namesakes []Namesake, consequence string) finding {
	f := finding{Refusal: guard.Refusal{Kind: guard.NameTaken}}
	var names []string
	for _, n := range namesakes {
		names = append(names, n.String())
		owner, _ := n.Planned.Owner()
		f.Objects, f.facts = append(f.Objects, owner.String()), append(f.facts, n.Planned.Address, n.ID)
	}
	f.Objects = slices.Compact(slices.Sorted(slices.Values(f.Objects)))
	f.Cause = fmt.Sprintf("The cloud already has %s, of which %s knows nothing, %s.", prose.Some(names), s.Dir.Location(), consequence)
	return f
}

// refuse adds a finding to the result of this plan and of later ones, and reports whether it is accepted.
func (s *Stack) refuse(f finding) (accepted bool) {
	s.findings = append(s.findings, f)
	before := len(s.Result.Blocking())
	s.Result.Refuse(f.Refusal, f.facts...)
	return f.Kind.Acceptable && len(s.Result.Blocking()) == before
}

// A holder is another stack whose state has a namesake.
type holder struct{ stack, location string }

func (h holder) sentence() string {
	return fmt.Sprintf("The state of the stack %s does know them: %s.", h.stack, h.location)
}

func (s *Stack) howToRejoin(other holder) string {
	if other.stack == s.Name {
		return "To go on with that state, restore the backend."
	}
	for _, platform := range address.Platforms() {
		if environment, ok := strings.CutSuffix(other.stack, platform.Stack("")); ok && !s.Result.FromGo {
			return fmt.Sprintf("If this config was renamed, keep the environment's former name by adding: environment: %s.", environment)
		}
	}
	return fmt.Sprintf("If this stack was renamed, call it %s again.", other.stack)
}

// holderOf searches the states that lie beside a local one, and those of the stacks that were
// synthesized here before. One that cannot be read is passed over, as this only improves advice.
func (s *Stack) holderOf(ctx context.Context, namesakes []Namesake) (holder, bool) {
	if other, ok := s.holderBesideState(namesakes); ok {
		return other, true
	}
	return s.holderAmongStacks(ctx, namesakes)
}

func (s *Stack) holderBesideState(namesakes []Namesake) (holder, bool) {
	if s.Dir.Config.Backend().Type != "local" {
		return holder{}, false
	}
	folder := filepath.Dir(s.Dir.Location())
	files, _ := fs.Glob(os.DirFS(folder), "*.tfstate")
	for _, file := range files {
		if state, err := tf.ReadState(filepath.Join(folder, file)); err == nil && holdsAny(state, namesakes) {
			return holder{strings.TrimPrefix(strings.TrimSuffix(file, ".tfstate"), "terraform."), filepath.Join(folder, file)}, true
		}
	}
	return holder{}, false
}

func (s *Stack) holderAmongStacks(ctx context.Context, namesakes []Namesake) (holder, bool) {
	stacks := filepath.Dir(s.Dir.Path)
	configs, _ := fs.Glob(os.DirFS(stacks), "[^.]*/"+tf.ConfigFile)
	for _, config := range configs {
		name := filepath.Dir(config)
		other, err := s.Options.Tool.Open(filepath.Join(stacks, name), func(string) {})
		if err != nil || name == s.Name || !mayMakeAny(other.Config, namesakes) {
			continue
		}
		if state, err := s.Options.Tool.PeekAt(ctx, other.Path, func(string) {}); err == nil && holdsAny(state, namesakes) {
			return holder{name, other.Location()}, true
		}
	}
	return holder{}, false
}

// mayMakeAny reports whether a configuration has a module, or a resource of a namesake's type.
func mayMakeAny(config tf.Block, namesakes []Namesake) bool {
	return config.At("module") != nil ||
		slices.ContainsFunc(namesakes, func(n Namesake) bool { return config.At("resource", n.Planned.Type) != nil })
}

func holdsAny(state *tf.State, namesakes []Namesake) bool {
	type key struct{ resourceType, name, id string }
	held := map[key]bool{}
	for _, r := range state.Resources {
		for _, instance := range r.Instances {
			name, _ := instance.Attributes["name"].(string)
			held[key{r.Type, name, instance.ID()}] = true
			held[key{r.Type, name, ""}] = true // for a namesake with no ID, which any of that name matches
		}
	}
	return slices.ContainsFunc(namesakes, func(n Namesake) bool {
		// An import may take a project before the ID that the state has.
		return held[key{n.Planned.Type, n.Name, n.ID}] || held[key{n.Planned.Type, n.Name, path.Base(n.ID)}]
	})
}
