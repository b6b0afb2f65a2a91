package strict

import "berth.fn/berth/fn/internal/problem"

// A Mistake is something that is wrong with a field of a document.
type Mistake struct {
	// Field is the field's path, which is "" for the whole document.
	Field   string
	Problem *problem.Error
}

// Fix sets the remedy.
func (m *Mistake) Fix(format string, args ...any) {
	m.Problem = m.Problem.Fix(format, args...)
}

// String returns the field, the cause and the remedy.
func (m *Mistake) String() string { return m.Field + ": " + m.Problem.Error() }

// Mistakes lists them in the order in which they were found.
type Mistakes []*Mistake

// Addf appends a mistake, and returns it so that the caller can go on with [Mistake.Fix].
func (ms *Mistakes) Addf(field, format string, args ...any) *Mistake {
	mistake := &Mistake{Field: field, Problem: problem.Errorf(format, args...)}
	*ms = append(*ms, mistake)
	return mistake
}

// Join appends a field to a path. Either may be empty.
func Join(path, field string) string {
	if path == "" || field == "" {
		return path + field
	}
	return path + "." + field
}
