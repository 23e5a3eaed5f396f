package rollout

import (
	"time"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/text/escape"
	"github.com/standpat/standpat/internal/tf"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// longSilence is how long writes may go on before the user is told that they still do.
const longSilence = 20 * time.Second

// A tally turns Terraform's news of resources into news of the objects that the user was shown.
type tally struct {
	stack         *Stack
	started, told time.Time // when the apply began, and when the user last heard of it
	changes       []*change
	byResource    map[string]*change
	done          int
}

// A change is the writes to one object, or to one resource that belongs to none.
type change struct {
	ChangeBegun
	began         time.Time // zero until its first write
	written       int
	inStep, later int  // the writes that are left, in the step that is running and in later ones
	staged        bool // it goes through interim values, so it takes more writes than the plan has
	done          bool
}

func newTally(s *Stack) *tally {
	t := &tally{stack: s, started: time.Now(), told: time.Now(), byResource: map[string]*change{}}
	byAddress := map[string]*change{}
	for _, r := range s.Plan.Resources {
		shown := ChangeBegun{Address: escape.Terminal(r.Address), Action: guard.ActionOf(r)}
		if owner, ok := r.Owner(); ok {
			if object := s.Result.Find(owner); object.Address != "" {
				shown = ChangeBegun{Address: object.Address, Action: object.Action}
			}
		}
		if writesOf(r) == 0 || shown.Action == guard.None {
			continue
		}
		c := byAddress[shown.Address]
		if c == nil {
			c = &change{ChangeBegun: shown}
			byAddress[shown.Address], t.changes = c, append(t.changes, c)
		}
		t.byResource[r.Address] = c
	}
	for _, stage := range s.Result.Stages {
		for _, interim := range stage.Meanwhile {
			if c := byAddress[interim.Object.String()]; c != nil {
				c.staged = true
			}
		}
	}
	return t
}

func writesOf(r *tfplan.Resource) int {
	switch {
	case r.Replaced():
		return 2
	case r.Is(tfplan.Create), r.Is(tfplan.Update), r.Is(tfplan.Delete):
		return 1
	}
	return 0
}

// follow returns the function that Terraform's news of a step goes to. The step's changes must already have
// been taken out of the stack's approved ones, or they would be counted twice.
func (t *tally) follow(step *tf.Plan) func(tf.Write) {
	for _, c := range t.changes {
		c.inStep, c.later = 0, 0
	}
	for _, r := range step.Resources {
		if c := t.byResource[r.Address]; c != nil {
			c.inStep += writesOf(r)
		}
	}
	for _, r := range t.stack.approved {
		if c := t.byResource[r.Address]; c != nil {
			c.later += writesOf(r)
		}
	}
	t.told = time.Now()
	return t.note
}

func (t *tally) note(w tf.Write) {
	c := t.byResource[w.Resource]
	if c != nil && c.began.IsZero() {
		c.began = time.Now()
		t.tell(c.ChangeBegun)
	}
	t.stack.Tell(TerraformLine(w.Line))
	if c != nil && w.Done {
		t.count(c)
	}
	if time.Since(t.told) >= longSilence {
		t.tellStillWriting()
	}
}

// count counts a write that has succeeded.
func (t *tally) count(c *change) {
	c.written++
	c.inStep--
	if c.inStep+c.later == 0 && !c.staged {
		t.finish(c)
	}
}

func (t *tally) finish(c *change) {
	if !c.done {
		c.done = true
		t.done++
		t.tell(ChangeDone{ChangeBegun: c.ChangeBegun, Took: time.Since(c.began), Number: t.done, Of: len(t.changes)})
	}
}

// finishAll reports as done the changes whose number of writes was not known beforehand. Call it once every step has succeeded.
func (t *tally) finishAll() {
	for _, c := range t.changes {
		if !c.began.IsZero() {
			t.finish(c)
		}
	}
}

func (t *tally) tellStillWriting() {
	news := StillWriting{Elapsed: time.Since(t.started)}
	for _, c := range t.changes {
		if !c.began.IsZero() && c.inStep > 0 {
			news.Addresses = append(news.Addresses, c.Address)
			news.Written, news.Writes = news.Written+c.written, news.Writes+c.written+c.inStep+c.later
		}
	}
	if len(news.Addresses) > 0 {
		t.tell(news)
	}
}

func (t *tally) tell(event Event) {
	t.told = time.Now()
	t.stack.Tell(event)
}
