package cli

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/standpat/standpat/internal/report"
)

// Each archive has folders with a real plan.json, and the report.json that a release's guard gave.
// Pipelines read those fields, and configs accept refusals by those IDs.
func TestReleasedReportsStillHold(t *testing.T) {
	archives, _ := filepath.Glob("../../testdata/reports/*.zip")
	if len(archives) == 0 {
		t.Fatal("testdata/reports has no archive")
	}
	for _, name := range archives {
		archive, err := zip.OpenReader(name)
		if err != nil {
			t.Fatal(err)
		}
		defer archive.Close()
		plans, _ := fs.Glob(archive, "*/plan.json")
		for _, plan := range plans {
			t.Run(path.Dir(plan), func(t *testing.T) { compareWithRelease(t, archive, path.Dir(plan)) })
		}
	}
}

func compareWithRelease(t *testing.T, archive fs.FS, folder string) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	plan, err := fs.ReadFile(archive, folder+"/plan.json")
	must(err)
	result, err := judge(plan, nil)
	must(err)
	var printed bytes.Buffer
	must(report.Plan(&printed, []report.Stack{{Result: result}}, report.Options{Format: report.JSON}))
	recorded, err := fs.ReadFile(archive, folder+"/report.json")
	must(err)

	var released, now any
	must(json.Unmarshal(recorded, &released))
	must(json.Unmarshal(printed.Bytes(), &now))
	for _, loss := range lost("report", released, now) {
		if corrected[folder] != loss {
			t.Error(loss)
		}
	}
}

// corrected has the results that a release got wrong.
var corrected = map[string]string{
	// The VM is tainted but runs, so nobody asked for a new one.
	"firewall-retries-8": "report.stacks[0].objects[5].action was redeploy, and is replace",
}

// forPeople has the fields that hold sentences, which may be reworded.
var forPeople = []string{"cause", "remedy", "summary", "notes", "why", "detail"}

// lost lists what the released value has and today's does not. A field or an item may be gained.
func lost(at string, released, now any) (losses []string) {
	switch released := released.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range released {
			if _, kept := fields[name]; !kept || !slices.Contains(forPeople, name) {
				losses = append(losses, lost(at+"."+name, value, fields[name])...)
			}
		}
	case []any:
		items, _ := now.([]any)
		for i, item := range released {
			if !slices.ContainsFunc(items, func(other any) bool { return lost("", item, other) == nil }) {
				losses = append(losses, lost(fmt.Sprintf("%s[%d]", at, i), item, append(items, make([]any, i+1)...)[i])...)
			}
		}
	default:
		if released != now {
			losses = append(losses, fmt.Sprintf("%s was %v, and is %v", at, released, now))
		}
	}
	return losses
}
