package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/standpat/standpat/internal/rollout"
)

// turns keeps the phase of each object that a rolling run has begun on. On a terminal, each that has not
// finished gets a row below the last line of progress.
type turns struct {
	all    []*turn
	drawn  bool
	redraw *time.Timer
}

type turn struct {
	rollout.Turn
	since time.Time // when its phase began
}

func (t *turns) find(address string) int {
	return slices.IndexFunc(t.all, func(known *turn) bool { return known.Object.String() == address })
}

func (t *turns) has(address string) bool { return t.find(address) >= 0 }

// note records the news of an object, and reports whether the object has entered another phase.
func (t *turns) note(news rollout.Turn) (isNewPhase bool) {
	if !t.has(news.Object.String()) {
		t.all = append(t.all, &turn{Turn: rollout.Turn{Object: news.Object}})
	}
	known := t.all[t.find(news.Object.String())]
	if isNewPhase = known.Phase != news.Phase; isNewPhase {
		known.since = time.Now()
	}
	known.Turn = news
	return isNewPhase
}

// rows returns one for each turn that is not over, cut to fit a screen.
func (t *turns) rows(width, height int) (rows []string) {
	for _, known := range t.all {
		if !known.Over && len(rows) < height-1 {
			row := fmt.Sprintf("  %s  %s  %s  %s", known.Object, known.Phase, time.Since(known.since).Truncate(time.Second), strings.Join(strings.Fields(known.Detail), " "))
			rows = append(rows, fmt.Sprintf("%.*s", width-1, row))
		}
	}
	return rows
}

func (t *turns) erase(w io.Writer) {
	if t.drawn {
		fmt.Fprint(w, "\x1b[J")
		t.redraw.Stop()
		t.drawn = false
	}
}

// showTurns draws the rows, and again each second. It leaves the cursor above them, so that whatever
// else writes to the terminal loses no line. The caller holds the lock.
func (p *progress) showTurns() {
	file, isFile := p.w.(*os.File)
	if !isFile || len(p.turns.all) == 0 || os.Getenv("TERM") == "dumb" {
		return
	}
	width, height, err := term.GetSize(int(file.Fd()))
	rows := p.turns.rows(width, height)
	if err != nil || len(rows) == 0 {
		return
	}
	fmt.Fprintf(file, "%s\n\x1b[%dA", strings.Join(rows, "\n"), len(rows))
	p.turns.drawn = true
	p.turns.redraw = time.AfterFunc(time.Second, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.turns.erase(p.w)
		p.showTurns()
	})
}
