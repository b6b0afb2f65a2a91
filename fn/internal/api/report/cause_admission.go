package report

// The causes that come with an admission policy.
var (
	OperatorsPod        = newCause(Unsupported, "OperatorsPod", "The admission policy has an image, but does not edit a Pod that an operator owns directly.")
	AdmissionNotApplied = newCause(Unsupported, "AdmissionNotApplied", "No cluster deploys the admission policy as berth has written it.")
	OrphanedAdmission   = newCause(Skipped, "OrphanedAdmission", "No policy writes an admission policy that berth has written before.")
)
