package vmseries_test

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/constructs/vmseries"
)

// A new prop is one more way for a VM to be deleted and not come back.
func TestDocsSayHowEachPropIsChecked(t *testing.T) {
	page, err := os.ReadFile("../../docs/firewalls.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Before a firewall goes down\n")
	section, _, _ = strings.Cut(section, "\n## ")

	notSentToGoogle := []string{"-", "lifecycle", "import"}
	for _, props := range []reflect.Type{reflect.TypeFor[vmseries.Props](), reflect.TypeFor[vmseries.NetworkInterface]()} {
		for _, field := range reflect.VisibleFields(props) {
			if key := field.Tag.Get("yaml"); !slices.Contains(notSentToGoogle, key) && !strings.Contains(section, "`"+key+"`") {
				t.Errorf("docs/firewalls.md does not say whether %s is checked before a firewall goes down", key)
			}
		}
	}
}
