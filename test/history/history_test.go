package history_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/standpat/standpat/test/history"
	"github.com/standpat/standpat/test/sandbox"
)

var (
	replay    = flag.String("replay", "", "the `history` that TestReplay plays")
	soak      = flag.Duration("soak", 0, "for how long TestSoak starts new histories")
	firstSeed = flag.Uint64("seed", 0, "TestSoak's first seed; without it one is drawn")
	platforms = flag.String("platforms", "vmseries,oneflow,fwaas,oneflow,fwaas", "the platforms that TestSoak takes in turn")
	runner    = flag.String("runner", string(history.Standpat), "what applies in TestSoak and TestReplay: standpat or terraform")
	shrink    = flag.Duration("shrink", 3*time.Minute, "for how long a history that failed is made shorter")
	workers   = flag.Int("workers", 4, "how many histories TestSoak plays at once, which overlaps the providers' pauses")
)

// check plays a history. If it fails, the shortest one that was found to fail alike is reported.
func check(t *testing.T, player history.Player, h history.History) history.Tally {
	t.Helper()
	t.Log(h)
	tally, failure := player.Play(t, h)
	if failure == nil {
		return tally
	}
	deadline := time.Now().Add(*shrink)
	short := history.Shrink(failure.History, func(shorter history.History) bool {
		_, again := player.Play(t, shorter)
		alike := again != nil && again.Check == failure.Check && len(again.History.Steps) == len(shorter.Steps)
		if alike {
			failure = again
		}
		return alike
	}, func() bool { return time.Now().Before(deadline) })
	t.Errorf("It does not hold that %s:\n%s\nTo replay it: go -C test test ./history -v -run TestReplay -runner %s -replay '%s'",
		failure.Check, failure.Detail, player.Runner, short)
	return tally
}

func parse(t *testing.T, text string) history.History {
	t.Helper()
	h, err := history.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func chosenPlayer(t *testing.T) history.Player {
	t.Helper()
	chosen := history.Runner(*runner)
	if chosen != history.Standpat && chosen != history.Terraform {
		t.Fatalf("-runner is %q, want standpat or terraform", chosen)
	}
	return history.Player{Runner: chosen, Open: sandbox.New}
}

// The seeds were picked for short histories in which a run is refused or meets its mishap.
func TestSeeds(t *testing.T) {
	for _, c := range []struct {
		platform string
		runner   history.Runner
		open     func(testing.TB) *sandbox.Sandbox
		seed     uint64
		rounds   int
	}{
		{"vmseries", history.Standpat, sandbox.New, 14, 0},
		{"oneflow", history.Standpat, sandbox.New, 13, 1},
		{"fwaas", history.Standpat, sandbox.New, 14, 0},
		{"oneflow", history.Standpat, sandbox.NewExtended, 6, 1},
		{"fwaas", history.Standpat, sandbox.NewExtended, 30, 1},
		{"hub", history.Standpat, sandbox.NewLong, 30, 1},
		{"vmseries", history.Terraform, sandbox.NewExtended, 4, 1},
		{"oneflow", history.Terraform, sandbox.NewExtended, 9, 1},
		{"fwaas", history.Terraform, sandbox.NewExtended, 4, 1},
	} {
		t.Run(fmt.Sprint(c.platform, "-", c.runner, "-", c.seed), func(t *testing.T) {
			t.Parallel()
			tally := check(t, history.Player{Runner: c.runner, Open: c.open}, history.Draw(c.platform, c.runner, c.seed, c.rounds))
			t.Logf("played %+v", tally)
		})
	}
}

func TestReplay(t *testing.T) {
	if *replay == "" {
		t.Skip("-replay names no history")
	}
	if _, failure := chosenPlayer(t).Play(t, parse(t, *replay)); failure != nil {
		t.Errorf("It does not hold that %s:\n%s", failure.Check, failure.Detail)
	}
}

func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("run make soak")
	}
	var (
		player, names = chosenPlayer(t), strings.Split(*platforms, ",")
		deadline      = time.Now().Add(*soak)
		seeds         atomic.Uint64
		wg            sync.WaitGroup
		mu            sync.Mutex
		counts        = map[string]int{}
	)
	if seeds.Store(*firstSeed); *firstSeed == 0 {
		seeds.Store(rand.Uint64N(1e9))
	}
	for range *workers {
		wg.Go(func() {
			for time.Now().Before(deadline) {
				seed := seeds.Add(1) - 1
				name := names[seed%uint64(len(names))]
				t.Run(fmt.Sprint(name, "-", seed), func(t *testing.T) {
					tally := check(t, player, history.Draw(name, player.Runner, seed, 5))
					t.Logf("played %+v", tally)
					mu.Lock()
					defer mu.Unlock()
					counts["histories"]++
					counts["steps on "+name] += tally.Steps
					for outcome, n := range tally.Outcomes {
						counts["runs "+outcome] += n
					}
				})
			}
		})
	}
	wg.Wait()
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[what], what)
	}
}

func TestADrawnHistoryReadsBack(t *testing.T) {
	for _, name := range []string{"vmseries", "hub", "oneflow", "fwaas"} {
		for seed := range uint64(100) {
			drawn := history.Draw(name, history.Standpat, seed, 5)
			if again := history.Draw(name, history.Standpat, seed, 5); !slices.Equal(parse(t, drawn.String()).Steps, again.Steps) {
				t.Fatalf("seed %d gave\n%s and then\n%s", seed, drawn, again)
			}
		}
	}
	if _, err := history.Parse("fwaas: apply; bump fw-a"); err == nil {
		t.Error("a step of another platform was read")
	}
}

func TestShrinkKeepsWhatTheFailureNeeds(t *testing.T) {
	long := parse(t, "vmseries: apply; labels; bump all; image; roll; revert; apply")
	fails := func(h history.History) bool { return h.Steps[0] == "apply" && slices.Contains(h.Steps, "bump all") }
	if got, want := history.Shrink(long, fails, func() bool { return true }).String(), "vmseries: apply; bump all; apply"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
