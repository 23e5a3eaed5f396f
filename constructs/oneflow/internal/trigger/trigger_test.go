package trigger

import (
	"strings"
	"testing"
)

func TestChecks(t *testing.T) {
	for name, test := range map[string]struct {
		check             func(string) error
		accepted, refused []string
	}{
		"expression": {
			CheckExpression,
			[]string{"A>1", "A>B", "1>2", `"A">1`, "'A' <> -1.5", " A == 1 & B != 2 | C >= 3 ", "A > 1.5 && (B<=-2 || !C=3)", "!((A=1))"},
			[]string{
				"", "CPU", "true", "A>.5", "A>1.", "A>1e3", "A+1>2", "a.b>1", "_A>1", "A>1 and B>2", "A\t>1", "A>1\n", "A=>1", `"A'>1`,
				"(A>1", "A>1)", "()", "A>1 &&", "A>1 &&& B>1", "A>1 B>1", "A>1>2", "(A)>1",
			},
		},
		"recurrence": {
			CheckRecurrence,
			[]string{"* * * * *", "*/10 8-18/2 1,15 JAN-mar mon-fri", "0 0 * * 7", "0 0 29 2 *", "0 0 31 2 mon", "0 0 * * * *", "@daily"},
			[]string{
				"", "* * * *", "* * * * * * *", "0 0 ? * *", "@reboot", "60 * * * *", "* 24 * * *", "* * 0 * *", "* * * 13 *", "* * * * 8",
				"*/0 * * * *", "5/2 * * * *", "9-3 * * * *", "1,,2 * * * *", "jan * * * *", "0 0 30 feb *", "99999999999999999999 * * * *",
			},
		},
		"start_time": {
			CheckStartTime,
			[]string{
				"1700000000", "2030-01-01 10:00:00", "2030-01-01T10:00:00Z", "2030-01-01T10:00:00+02:00", "10:00", "2030-01-01",
				"2nd oct 2013 15:45", "August 1st, 2030 9:30 pm", "Tue, 01 Jan 2030 10:00:00 GMT", "10:00 1 Oct 2030",
				"2030-01-01 10am", "20300101T100000Z", "31.01.2030 10:00",
			},
			[]string{"", " ", "soon", "25:00", "10:61", "2030-13-01", "2030-02-30 10:00", "10:00 or so", "-5", "13pm"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range test.accepted {
				if err := test.check(text); err != nil {
					t.Error(err)
				}
			}
			for _, text := range test.refused {
				if test.check(text) == nil {
					t.Errorf("%q is accepted", text)
				}
			}
		})
	}
}

func TestExpressionErrorSaysWhere(t *testing.T) {
	err := CheckExpression("A>1 and B>2")
	if want := "&&, || or the end must stand at character 4"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
