package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// RotateToken has Quay replace a robot's token.
type RotateToken struct {
	op
	Robot string
}

// Digest tells texts apart. It hides only a text that cannot be guessed, such as a token.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// NewToken returns the record of a token that is seen for the first time.
func NewToken(robot, token, request string, now time.Time) api.RobotStatus {
	return api.RobotStatus{Name: robot, TokenIssuedAt: metav1.NewTime(now).Rfc3339Copy(), TokenFingerprint: Digest(token), RotationRequest: request}
}

// token plans a rotation. The wish for one is saved with the token that it is meant for, and any other
// token fulfils it, so a crash on either side of the request leads to exactly one rotation.
func (p *planner) token(robot api.Robot, have *Robot) {
	request := p.Desired.RotationRequests[robot.Name]
	record, known := p.Inventory.Tokens[robot.Name]
	if !known {
		// A request that is older than the record, as on a restored resource, has been dealt with.
		record = NewToken(robot.Name, have.Token, request, p.Now)
	} else if record.TokenFingerprint != Digest(have.Token) {
		record = NewToken(robot.Name, have.Token, record.RotationRequest, p.Now)
	}
	record.Created = have.CreatedFor(p.Marker.Owner, p.Inventory)
	if request != "" && request != record.RotationRequest {
		record.RotationRequest, record.RotationPending = request, true
	}
	// Once the annotation has asked for other robots, an earlier value that names this one is new again.
	if request == "" && p.Desired.RotateAnnotated && p.Desired.Sources[RobotKey(robot.Name)] == "" {
		record.RotationRequest = ""
	}
	p.Intent.Tokens[robot.Name] = record
	if due, scheduled := RotationDue(robot, record); record.RotationPending || scheduled && !p.Now.Before(due) {
		p.change(Change{Verb: Update, Key: Scope(api.KindToken, robot.Name), Detail: "rotation", Op: RotateToken{Robot: robot.Name}, Stage: StageLast, Routine: true})
	}
}

// RotationDue returns when a token is to be replaced, if the robot has a schedule.
func RotationDue(robot api.Robot, token api.RobotStatus) (time.Time, bool) {
	return token.TokenIssuedAt.Add(time.Duration(robot.RotateEvery.Seconds()) * time.Second), robot.RotateEvery != ""
}

// UsesToken reports whether a robot's spec hands out its token, gives another way to one, or replaces it.
func (d *Desired) UsesToken(robot api.Robot) bool {
	return robot.Secret != nil || len(robot.Federations) > 0 || robot.RotateEvery != "" || d.RotationRequests[robot.Name] != ""
}

// CreatedFor reports whether the robot was made for an owner, as its metadata or an earlier look at it shows.
func (r *Robot) CreatedFor(owner string, inventory Inventory) bool {
	record := inventory.Tokens[r.Name]
	return record.Created && record.TokenFingerprint == Digest(r.Token) || r.Metadata != nil && r.Metadata[creatorField] == owner
}
