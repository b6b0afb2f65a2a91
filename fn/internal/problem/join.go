package problem

// Join makes one error of several, of which there must be at least one. Its cause lists their
// causes and its remedy their remedies, each once and with the separator between them.
func Join(separator Words, errs []*Error) *Error {
	var causes, remedies []*Error
	for _, e := range errs {
		causes = append(causes, e.causeAlone())
		if e.Remedy != "" {
			remedies = append(remedies, e.remedyAlone())
		}
	}
	joined := list(separator, causes)
	if remedies == nil {
		return joined
	}
	return joined.Fix("%v", list(separator, remedies))
}

// list joins some errors that have no remedies, and leaves out those that are repeated.
func list(separator Words, errs []*Error) *Error {
	joined := errs[0]
	listed := map[string]bool{joined.Cause: true}
	for _, e := range errs[1:] {
		if !listed[e.Cause] {
			listed[e.Cause] = true
			joined = Errorf("%v%s%v", joined, separator, e)
		}
	}
	return joined
}
