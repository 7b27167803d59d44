package swarm

import "github.com/errand/errand/event"

// A Finding is one reason why a swarm was not sealed.
type Finding struct {
	Code    Code     `json:"code"`
	Message string   `json:"message"`
	Remedy  string   `json:"remedy"`
	Lanes   []string `json:"lanes,omitempty"`
	Paths   []string `json:"paths,omitempty"`
}

// A Code is the stable name of a kind of finding.
type Code string

// The codes.
const (
	Overlap          Code = "overlapping-writes"
	OutsideWriteSet  Code = "outside-write-set"
	Protected        Code = "protected-path"
	ChangedMeanwhile Code = "changed-meanwhile"
	LaneFailed       Code = "lane-failed"
	LaneUnfinished   Code = "lane-unfinished"
	GateFailed       Code = "gate-failed"
	LeaseHeld        Code = "lease-held"
	LeaseLost        Code = "lease-lost"
	StoreUnavailable Code = "store-unavailable"
	CommitFailed     Code = "commit-failed"
	Cancelled        Code = "cancelled"
)

// messages take the lanes and the paths of a fault.
var messages = map[Code]string{
	Overlap:          "%s are not ordered, and both changed %s",
	OutsideWriteSet:  "%s changed %s, outside its write set",
	Protected:        "%s changed %s, which errand loads, git runs or holds secrets",
	ChangedMeanwhile: "somebody else changed %[2]s after %[1]s began",
}

var remedies = map[Code]string{
	Overlap:          "Put one #:after the other. swarm-retry does so, and runs the later one again.",
	OutsideWriteSet:  "Widen its #:write-set, or have swarm-retry run it again.",
	Protected:        "Make that change yourself, and leave it out of the goal.",
	ChangedMeanwhile: "swarm-retry runs the lanes concerned on the files as they are now.",
	LaneFailed:       "Mend the cause; swarm-retry then runs it again.",
	LaneUnfinished:   "swarm-retry runs it, after any lanes before it.",
	GateFailed:       "swarm-retry with #:lanes runs those again, and shows them this complaint.",
	LeaseHeld:        "Use swarm-retry once the other has ended, or give the lanes a narrower #:write-set.",
	LeaseLost:        "swarm-retry takes a new lease, and keeps the work that still holds.",
	StoreUnavailable: "Mend the state folder, or name another with --state.",
	CommitFailed:     "Mend the cause; swarm-retry then commits the same changes.",
	Cancelled:        "swarm-retry goes on with the lanes that did not end.",
}

// failure is the finding for a lane that did not succeed.
func (l *lane) failure() Finding {
	f := Finding{Code: LaneFailed, Lanes: []string{l.Name}, Message: "lane " + l.Name + " ended as " + string(l.report.Status) + ": " + l.report.Digest}
	switch {
	case l.report.Status == blocked || l.report.Status == event.StatusCancelled:
		f.Code = LaneUnfinished
	case l.complaint != nil && l.report.Status == event.StatusIncomplete:
		f.Code, f.Message, f.Remedy = GateFailed, "in lane "+l.Name+", "+l.complaint.Error(), "If the gate is right, give the lane more turns or a stronger persona, or have swarm-retry run it again."
	}
	if len(l.report.Effects) > 0 {
		f.Remedy = "Check its effects, which the receipt lists. swarm-retry runs it again only if #:lanes names it."
	}
	return f
}
