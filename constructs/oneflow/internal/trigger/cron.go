package trigger

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Go's cron libraries read another dialect: they take ? and 5/2, and refuse 7 for Sunday.

var shorthands = []string{"@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually"}

type cronField struct {
	name     string
	min, max int
	words    []string // for the values from min on
}

const (
	dayField     = 2
	monthField   = 3
	weekdayField = 4
)

var cronFields = []cronField{
	{name: "minute", max: 59},
	{name: "hour", max: 23},
	{name: "day", min: 1, max: 31},
	{name: "month", min: 1, max: 12, words: strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")},
	{name: "weekday", max: 7, words: strings.Fields("sun mon tue wed thu fri sat")},
	{name: "sixth field", max: 9999}, // accepted, and not used
}

var (
	cronItem    = regexp.MustCompile(`^(?:(\w+)|(?:\*|(\w+)-(\w+))(?:/([1-9]\d{0,3}))?)$`)
	monthLength = [...]int{1: 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
)

// CheckRecurrence reports why OneFlow would refuse a scheduled policy's cron string.
func CheckRecurrence(recurrence string) error {
	if slices.Contains(shorthands, recurrence) {
		return nil
	}
	if err := checkCron(strings.Fields(strings.ToLower(recurrence))); err != nil {
		return fmt.Errorf(`%q is not a cron string, as %w; write one such as "*/10 8-18 * * mon-fri" or "@daily"`, recurrence, err)
	}
	return nil
}

func checkCron(fields []string) error {
	if len(fields) != 5 && len(fields) != 6 {
		return errors.New("it needs five fields: minute, hour, day, month and weekday")
	}
	values := make([][]int, len(fields))
	for i, field := range fields {
		for item := range strings.SplitSeq(field, ",") {
			matched, ok := cronFields[i].values(item)
			if !ok {
				return fmt.Errorf("the %s %q is not *, a number from %d to %d or a rising range",
					cronFields[i].name, item, cronFields[i].min, cronFields[i].max)
			}
			values[i] = append(values[i], matched...)
		}
	}
	// The server looks for the next match, and fails if there is none.
	day := slices.Min(values[dayField])
	if fields[weekdayField] == "*" && !slices.ContainsFunc(values[monthField], func(month int) bool { return day <= monthLength[month] }) {
		return errors.New("none of its months has that day")
	}
	return nil
}

func (f cronField) values(item string) (values []int, ok bool) {
	match := cronItem.FindStringSubmatch(item)
	if match == nil {
		return nil, false
	}
	from, to, step := f.min, f.max, 1
	switch {
	case match[1] != "":
		from, to = f.value(match[1]), f.value(match[1])
	case match[2] != "":
		from, to = f.value(match[2]), f.value(match[3])
	}
	if match[4] != "" {
		step, _ = strconv.Atoi(match[4]) // it is a few digits
	}
	if from < f.min || to > f.max || from > to {
		return nil, false
	}
	for value := from; value <= to; value += step {
		values = append(values, value)
	}
	return values, true
}

// value returns -1 for what is neither a number nor one of the field's words.
func (f cronField) value(word string) int {
	if index := slices.Index(f.words, word); index >= 0 {
		return f.min + index
	}
	if number, err := strconv.Atoi(word); err == nil {
		return number
	}
	return -1
}
