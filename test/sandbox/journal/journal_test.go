package journal_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox/journal"
)

// newAPI returns a journal, and a way to call an API that adds an event for each write that reaches it.
func newAPI() (*journal.Journal, func(ctx context.Context, method, path string) int) {
	j := new(journal.Journal)
	h := j.Handler("api", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			j.Event("api", "wrote", r.URL.Path)
		}
		w.WriteHeader(http.StatusAccepted)
	}), nil)
	return j, func(ctx context.Context, method, path string) int {
		w := httptest.NewRecorder()
		h.ServeHTTP(w, httptest.NewRequestWithContext(ctx, method, path, strings.NewReader("{}")))
		return w.Code
	}
}

func TestRecordsWritesAndEventsInOrder(t *testing.T) {
	j, call := newAPI()
	call(t.Context(), "POST", "/a")
	mark := j.Mark()
	call(t.Context(), "GET", "/a")
	call(t.Context(), "DELETE", "/a")

	if got, want := j.Since(mark).String(), "api DELETE /a -> 202\napi: wrote /a\n"; got != want {
		t.Errorf("since the mark:\n%swant:\n%s", got, want)
	}
	post, del := journal.Match{Method: "POST"}, journal.Match{Method: "DELETE"}
	if all := j.All(); !all.InOrder(post, del) || all.InOrder(del, post) || all.InOrder(journal.Match{Method: "PUT"}) {
		t.Errorf("InOrder misjudges:\n%s", all)
	}
}

func TestFailures(t *testing.T) {
	j, call := newAPI()
	statuses := func(paths ...string) (got []int) {
		for _, p := range paths {
			got = append(got, call(t.Context(), "POST", p))
		}
		return got
	}
	j.FailNth(2, journal.Match{Path: "^/a$"}, 400)
	always := j.Fail(journal.Match{Path: "^/b$"}, 403)
	if got, want := statuses("/a", "/b", "/a", "/b", "/a"), []int{202, 403, 400, 403, 202}; !slices.Equal(got, want) {
		t.Errorf("statuses = %v, want %v", got, want)
	}
	always.Clear()
	if got := statuses("/b"); got[0] != 202 {
		t.Errorf("status after Clear = %d", got[0])
	}
	if reached := j.All().Filter(journal.Match{Method: journal.Event}); len(reached) != 3 {
		t.Errorf("want 3 calls to reach the API:\n%s", j.All())
	}
}

func TestHolds(t *testing.T) {
	for _, tc := range []struct {
		name             string
		hold             func(*journal.Journal, journal.Match) *journal.Fault
		kill             bool
		whileHeld, after int
	}{
		{"released", (*journal.Journal).Hold, false, 0, 1},
		{"killed", (*journal.Journal).Hold, true, 0, 0},
		{"killed awaiting the response", (*journal.Journal).HoldResponse, true, 1, 1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			j, call := newAPI()
			fault := tc.hold(j, journal.Match{})
			ctx, kill := context.WithCancel(t.Context())
			defer kill()
			done := make(chan int)
			go func() { done <- call(ctx, "POST", "/a") }()

			<-fault.Caught()
			whileHeld := len(j.All().Writes())
			if tc.kill {
				kill()
			}
			fault.Clear()
			<-done
			if after := len(j.All().Writes()); whileHeld != tc.whileHeld || after != tc.after {
				t.Errorf("%d writes while held and %d after, want %d and %d", whileHeld, after, tc.whileHeld, tc.after)
			}
		})
	}
}
