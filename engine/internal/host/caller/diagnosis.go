package caller

// Health is how one part of the set-up stands.
type Health string

// The states of health.
const (
	Healthy  Health = "ok"
	Absent   Health = "absent"
	Doubtful Health = "warning"
	Broken   Health = "broken"
)

// Diagnosis is one thing that `doctor` examined.
type Diagnosis struct {
	Subject string `json:"subject"`
	Health  Health `json:"health"`
	Detail  string `json:"detail"`
}
