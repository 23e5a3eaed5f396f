package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// LookUp asks the stack's providers something.
func (s *Stack) LookUp(ctx context.Context, query tf.Query) (any, error) {
	return s.Dir.LookUp(ctx, query, s.inputs())
}

// LookUpPlanned asks whether resources that the plan creates are there already. Each is looked up
// through the data source of its type, by the arguments in scope and the attributes that identity
// names. One with such an attribute unknown gets an empty answer. The error is one that no single
// resource is to blame for.
func (s *Stack) LookUpPlanned(ctx context.Context, planned []*tfplan.Resource, scope tf.Block, identity func(*tfplan.Resource) []string) ([]tfplan.Answer, error) {
	answers, data, open := make([]tfplan.Answer, len(planned)), tf.Block{}, map[string]int{}
	for i, r := range planned {
		if arguments, known := s.argumentsOf(r, identity(r)); known {
			maps.Copy(arguments, scope)
			data, open["data."+r.Type+"."+sourceName(i)] = data.With(arguments, r.Type, sourceName(i)), i
		}
	}
	// A provider fails on what is not there, which leaves the others without an answer, so they are asked again.
	for len(open) > 0 {
		result := tf.Block{}
		for source := range open {
			result[source] = "${" + source + "}"
		}
		found, err := s.LookUp(ctx, tf.Query{Data: data, Result: result})
		if err == nil {
			for source, i := range open {
				answers[i].Data = tfplan.Value{Data: found}.At(source).Data
			}
			break
		}
		asked := len(open)
		if failure, ok := errors.AsType[*tf.Failure](err); ok {
			for _, fault := range failure.Faults {
				if i, ok := open[fault.Resource]; ok {
					answers[i].Failure, data = fault.Text, data.With(nil, planned[i].Type, sourceName(i))
					delete(open, fault.Resource)
				}
			}
		}
		if len(open) == asked {
			return answers, err
		}
	}
	return answers, nil
}

func sourceName(i int) string { return fmt.Sprint("planned", i) }

// argumentsOf returns some attributes of a planned resource as the arguments of a data source.
func (s *Stack) argumentsOf(r *tfplan.Resource, attributes []string) (arguments tf.Block, known bool) {
	arguments = tf.Block{}.With(s.Dir.Config.At("resource", r.Type, r.Name)["provider"], "provider")
	for _, name := range attributes {
		value := r.After().At(name).Text()
		if value == "" {
			return nil, false
		}
		arguments[name] = tf.Literal(value)
	}
	return arguments, true
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// ask adds to the stack's plan the answers to the platforms' queries. One that fails is left to the
// guard, which then cannot tell. The notes say why.
func (s *Stack) ask(ctx context.Context) (notes []string, err error) {
	s.Plan.Answers = map[string]tfplan.Answer{}
	for _, steps := range s.Options.Steps {
		if steps.Queries == nil || s.Options.Mode == tf.Destroy {
			continue
		}
		queries := steps.Queries(s)
		for _, name := range slices.Sorted(maps.Keys(queries)) {
			found, err := s.LookUp(ctx, queries[name])
			if errors.Is(err, tf.ErrInterrupted) {
				return nil, err
			}
			answer := tfplan.Answer{Data: found}
			if err != nil {
				answer.Failure = oneLine(err)
				notes = append(notes, fmt.Sprintf("Could not look up %s: %s", name, answer.Failure))
			}
			s.Plan.Answers[name] = answer
		}
	}
	return notes, nil
}

// Await calls look, less and less often, until it fails or has nothing more to wait for.
func (s *Stack) Await(ctx context.Context, look func() (*Wait, error)) error {
	started := time.Now()
	for pause := time.Second; ; pause = min(2*pause, 15*time.Second) {
		wait, err := look()
		if wait == nil || err != nil {
			return err
		}
		if time.Since(started) > wait.Limit {
			return wait.Overdue
		}
		s.Tell(wait.Waiting)
		select {
		case <-ctx.Done():
			return tf.ErrInterrupted
		case <-time.After(pause):
		}
	}
}
