package report

// The causes that lie in the manifests or the policy.
var (
	NoKind     = newCause(InvalidResource, "NoKind", "A document has no `apiVersion` or no `kind`.")
	WrongType  = newCause(InvalidResource, "WrongType", "A field has the wrong type, such as a string where containers should be a list.")
	UnreadCRD  = newCause(InvalidResource, "UnreadCRD", "`discover` cannot use the CRD of a kind.")
	UnusedRule = newCause(NoMatch, "UnusedRule", "A rule with `newName`, `newTag` or `digest` decides no image.")
	NoPin      = newCause(Skipped, "NoPin", "The short form has other settings and no `pin`, so it pins nothing.")
)

// The causes that lie in a lock.
var (
	LockNotListed   = newCause(NotLocked, "LockNotListed", "A kustomization runs berth, and does not list the lock.")
	NoLock          = newCause(NotLocked, "NoLock", "A kpt package has pins, and no lock.")
	SharedDigest    = newCause(NotLocked, "SharedDigest", "Two tags share a digest, and only the registry shows that to be right.")
	RetaggedEntry   = newCause(InvalidLock, "RetaggedEntry", "Somebody has changed the tag of an entry in the lock.")
	NotInOtherLock  = newCause(NotLocked, "NotInOtherLock", "The lock of `update --from` lacks a pin.")
	TwoPinsInOther  = newCause(Conflict, "TwoPinsInOther", "The lock of `update --from` has a scheduled and a manual pin of one tag.")
	ManualPinBehind = newCause(OutOfDate, "ManualPinBehind", "`update --from` leaves a manual pin as it is.")
)

// The causes for a failure that berth-controller lets pass.
var (
	NotVerifiedAgain = newCause(Unreachable, "NotVerifiedAgain", "An image that is deployed already cannot be verified again.")
	OwnerUnread      = newCause(Unreachable, "OwnerUnread", "The owner of a new Pod cannot be read.")
	RevisionUnread   = newCause(Unreachable, "RevisionUnread", "The revision that a workload is rolled back to cannot be read.")
)
