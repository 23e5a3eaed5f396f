package vmseries

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/rollout"
	"github.com/standpat/standpat/internal/tf"
)

func TestADrainEndsOnlyIfTheFirewallIsNeededAgain(t *testing.T) {
	path := t.TempDir()
	if err := os.WriteFile(filepath.Join(path, "cdk.tf.json"), []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	dir, err := tf.Tool{}.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	a, b := address.Firewall.Named("a"), address.Firewall.Named("b")
	check := func(program string) *intent.Health {
		return &intent.Health{Command: []string{program}, Timeout: time.Minute, Interval: 10 * time.Millisecond}
	}
	for _, c := range []struct {
		name, own, peer string
		drain           time.Duration
		ends            bool
	}{
		{"the peer fails", "true", "false", time.Minute, true},
		{"the peer works", "true", "true", 200 * time.Millisecond, false},
		{"both fail, as when the asker is cut off", "false", "false", 200 * time.Millisecond, false},
	} {
		s := stack{&rollout.Stack{
			Dir:     dir,
			Intent:  &intent.Stack{Firewalls: map[string]intent.Firewall{b.Key: {Health: check(c.peer)}}},
			Options: rollout.Options{Progress: func(string, rollout.Event) {}},
		}}
		v := visit{
			&turn{firewall: a, peers: []address.Object{b}, wanted: intent.Firewall{Health: check(c.own), Upgrade: intent.Upgrade{Drain: c.drain}}},
			site{stack: s, vms: map[address.Object]map[string]any{a: {}, b: {}}},
		}
		if err := v.drain(t.Context()); (err != nil) != c.ends {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

func TestATurnMissesItsCheckOnlyForANewVM(t *testing.T) {
	for _, c := range []struct {
		name string
		turn turn
		was  upgrade
		lost bool
	}{
		{"the new VM boots", turn{}, upgrade{Phase: booting, AsksPANOS: true}, true},
		{"the old VM is yet to go", turn{deletesVM: true}, upgrade{Phase: draining, InService: true, AsksPANOS: true}, true},
		{"the old VM stays", turn{}, upgrade{Phase: draining, InService: true, AsksPANOS: true}, false},
		{"the new VM has passed", turn{}, upgrade{Phase: joining, AsksPANOS: true}, false},
		{"it is retired", turn{retires: true}, upgrade{Phase: booting, AsksPANOS: true}, false},
		{"it never had one", turn{}, upgrade{Phase: booting}, false},
	} {
		if c.turn.record = c.was; c.turn.lostItsCheck() != c.lost {
			t.Errorf("%s: want %t", c.name, c.lost)
		}
	}
}
